/*
 * Which chains of frame pointers can be believed. The kernel follows that register blindly, so a
 * function that does not keep a frame pointer hides its caller, or ends the chain.
 */
#pragma once

#include "profile/collect/profile.h"

/* Sets each named tally's `cut` and `broken_at`. Its places gain a gap where a caller is hidden,
 * and a mark where it is cut. */
void profile_check_chains(Profile *profile, const ProfileQuery *query);
