/* What is decided by finding functions in stacks with a regular expression, which must be valid.
 * Both work on a profile whose nodes come after their callers. */
#pragma once

#include "profile/collect/profile.h"

/* Gives each tally's context its `parent`: the innermost function that matches. */
void profile_find_parents(Profile *profile, const char *pattern);

/* Moves each sample up to the outermost function that matches, and cuts its stack there. */
void profile_ignore_callees(const Profile *profile, const char *pattern);
