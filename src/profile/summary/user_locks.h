/* Contention on locks in user space, from the futexes that their waiters sleep on. */
#pragma once

#include "profile/summary/hotspots.h"

typedef struct {
    i32 pid;
    const Execution *execution;
    u64 address;
    char *name; /* of the variable, or NULL if it is not a global one */
    Weight weight;
    u32 thread_count;
    GPtrArray *tallies;
} UserLock;

/* Returns UserLocks, with the longest wait first. The tallies have NEEDS_SLEEP and NEEDS_LIFE, and
 * the catalog DETAIL_VARIABLES. */
GArray *user_locks_find(const Profile *profile, const GPtrArray *tallies);
