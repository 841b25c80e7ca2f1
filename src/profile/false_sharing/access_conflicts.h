/* Which of the samples on one cache line had another thread in their way. */
#pragma once

#include "base/types.h"

typedef enum { CONFLICT_NONE, CONFLICT_ON_OTHER_BYTES, CONFLICT_ON_SAME_BYTES } Conflict;

typedef struct {
    u64 time;
    i32 tid, cpu; /* the second is -1 if it does not matter */
    u32 from, to; /* bytes of the line */
    bool writes;
    Conflict conflict;
    const void *sample;
    const struct Habit *habit; /* of its thread; only while rivals are being found */
} Touch;

/*
 * Two are rivals if they are of different threads on different CPUs, at most `window` apart, and
 * either writes. They are on the same bytes if each one's are also usual for the other's thread, so
 * that the parts of a mutex are not taken for neighbours. This sorts the Touches by time.
 */
void access_conflicts_find(GArray *touches, u64 window);
