/* For the views that divide time evenly. */
#pragma once

#include "base/types.h"

/* The first of 1, 2, 5, 10, 20 ... microseconds that is at least `least` nanoseconds. */
static inline u64 round_duration(u64 least)
{
    u64 length = 1000;
    for (unsigned step = 0; length < least && length < UINT64_MAX / 5; step++)
        length = step % 3 == 1 ? length / 2 * 5 : length * 2;
    return length;
}
