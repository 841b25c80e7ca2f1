/* Keeps a function's self time its own when one build inlines it and another does not. */
#pragma once

#include "profile/collect/profile.h"

/* Where any of the profiles has a real call of a function, its inlined copies count as calls too.
 * The names must have been aligned. Returns whether there were any such copies. */
bool align_inlined(Profile *const *profiles, size_t count);
