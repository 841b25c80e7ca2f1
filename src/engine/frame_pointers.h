/*
 * Which chains of frame pointers can be believed. The kernel follows that register blindly, so a
 * function that does not keep a frame pointer hides its caller, or ends the chain.
 */
#pragma once

#include "engine/profile.h"

/* Sets each named tally's `cut` and `broken_at`. Chains are left as they were recorded. */
void profile_check_chains(Profile *profile, const ProfileQuery *query);
