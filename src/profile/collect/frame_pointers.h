/* Finds where a frame-pointer chain cannot be trusted. The kernel follows that register blindly, so
 * a function that keeps no frame pointer hides its caller, or ends the chain. */
#pragma once

#include "profile/collect/profile.h"

/* The tallies must have places. Sets each tally's `cut` and `broken_at`, and adds to its places a
 * gap where a caller is hidden, and a mark where the chain is cut. */
void profile_check_chains(Profile *profile);
