/* The figures that lead a wall-clock comparison. A sum over threads does not: it grows with the
 * number of threads that wait. */
#pragma once

#include "commands/diff/comparison.h"

/* For each recording, which must have thread ids. */
WallTimes *wall_times_find(Comparison *comparison);

/* Whether the wait for a CPU changed by enough to tell of. */
bool wall_times_show_runnable(const WallTimes *before, const WallTimes *after);

static inline const char *wall_times_elapsed_name(const WallTimes *times)
{
    return times->is_of_longest_thread ? "longest thread" : "elapsed";
}
