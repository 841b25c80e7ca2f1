/* Keeps a thread that is idle in only one recording from seeming new, or gone. */
#pragma once

#include "profile/collect/profile.h"

/* An idle thread counts after all if, in another profile, only threads that count sleep where it
 * does. Returns whether there were any such. */
bool align_idle_threads(Profile *const *profiles, size_t count);
