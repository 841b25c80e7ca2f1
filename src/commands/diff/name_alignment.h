/* Which binaries and functions of several recordings are builds of the same code. */
#pragma once

#include "profile/collect/profile.h"

/* Renames the profiles' places, so that the same code has the same name in all of them. The first
 * profile is the baseline, and owns the names. */
void align_names(Profile *const *profiles, size_t count);
