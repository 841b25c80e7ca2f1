/* Which binaries and functions of several recordings are builds of the same code. */
#pragma once

#include "profile/collect/profile.h"

/* Gives their places names that are the same just where the code is. The first is the baseline, and
 * holds the names. */
void align_names(Profile *const *profiles, size_t count);
