/* The extremes, mean and scatter of lengths of time, without keeping them. Zeroed, it has none. */
#pragma once

#include "base/types.h"

#include <math.h>

typedef struct {
    u64 count, total, least, most;
    double squares;
} Stats;

static inline void stats_merge(Stats *spread, const Stats *other)
{
    if (other->count)
        spread->least = spread->count ? MIN(spread->least, other->least) : other->least;
    spread->most = MAX(spread->most, other->most);
    spread->count += other->count;
    spread->total += other->total;
    spread->squares += other->squares;
}

static inline void stats_add(Stats *spread, u64 value)
{
    stats_merge(spread, &(Stats){1, value, value, value, (double)value * (double)value});
}

static inline u64 stats_mean(const Stats *spread)
{
    return spread->count ? spread->total / spread->count : 0;
}

/* The standard error of the mean, as a percentage of it: what perf's tables call "stddev". */
static inline double stats_error(const Stats *spread)
{
    if (spread->count < 2 || !spread->total)
        return 0;
    const double count = (double)spread->count, mean = (double)spread->total / count;
    return 100 * sqrt(MAX(spread->squares / count - mean * mean, 0) / (count - 1)) / mean;
}
