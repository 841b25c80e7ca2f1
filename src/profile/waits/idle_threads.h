/* Finds the threads that only sit and wait for work, as those of a pool do. Their waits are the
 * longest of all, and explain nothing. */
#pragma once

#include "profile/collect/profile.h"

/* Returns a set of ThreadLife. The profile was collected with NEEDS_SLEEP and NEEDS_LIFE. */
GHashTable *idle_threads_find(const Profile *profile);

/* "12 idle threads (8 worker, 4 gc)" */
void idle_threads_write(GHashTable *idle, GString *out);
