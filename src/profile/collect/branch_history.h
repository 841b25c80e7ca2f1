/*
 * Stacks that include the branches that led to their samples. With NEEDS_HISTORY, a tally's frames
 * are its own, then the target and the source of each branch, newest first, and then its whole call
 * chain. Its raw data has the BranchCounts.
 */
#pragma once

#include "profile/collect/profile.h"

/* Leaves each tally's `stack` with just its call chain, for the passes that judge or edit those. */
void branch_history_detach(const Profile *profile);
/* Puts the branches between each sample and its callers, and fills in the profile's `branches`. */
void branch_history_attach(Profile *profile);
/* Follows the nodes to their new `numbers`, of which there are `count`. */
void branch_history_renumber(Profile *profile, const u32 *numbers, u32 count);
