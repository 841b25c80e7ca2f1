/* Finds which of the sampled accesses to one cache line conflict with another thread's. */
#pragma once

#include "profile/collect/profile.h"

typedef enum { CONFLICT_NONE, CONFLICT_ON_OTHER_BYTES, CONFLICT_ON_SAME_BYTES } Conflict;

typedef struct {
    u64 time;
    i32 tid, cpu; /* the CPU is -1 if it does not matter */
    u32 from, to; /* bytes of the line */
    bool writes;
    Conflict conflict;
    const Hit *hit;
    const struct ByteUsage *usage; /* its thread's; valid only inside access_conflicts_find */
} LineAccess;

/* Sorts the LineAccesses by time, and sets each one's `conflict`. Two accesses conflict if they are
 * of different threads on different CPUs, at most `window` apart, and either writes. They also
 * count as being on the same bytes if each thread often uses the other's bytes, so that the parts
 * of a mutex are not reported as false sharing. */
void access_conflicts_find(GArray *accesses, u64 window);
