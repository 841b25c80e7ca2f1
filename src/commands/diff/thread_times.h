/* How a wall-clock table's time divides among threads. The profile must have their ids. */
#pragma once

#include "profile/histogram.h"

typedef struct {
    u64 by_state[WAIT_KINDS];
    u64 longest_thread; /* the elapsed time, if one thread lived throughout */
} WallTimes;

WallTimes wall_times_of(const Profile *profile, const HistogramTable *table);
