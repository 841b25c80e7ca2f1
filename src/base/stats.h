/* The running minimum, maximum, mean and variance of a series of durations. A zeroed Stats is
 * empty. */
#pragma once

#include "base/types.h"

#include <math.h>

typedef struct {
    u64 count, total, least, most;
    double squares;
} Stats;

static inline void stats_merge(Stats *stats, const Stats *other)
{
    if (other->count)
        stats->least = stats->count ? MIN(stats->least, other->least) : other->least;
    stats->most = MAX(stats->most, other->most);
    stats->count += other->count;
    stats->total += other->total;
    stats->squares += other->squares;
}

static inline void stats_add(Stats *stats, u64 value)
{
    stats_merge(stats, &(Stats){.count = 1,
                                .total = value,
                                .least = value,
                                .most = value,
                                .squares = (double)value * (double)value});
}

static inline u64 stats_mean(const Stats *stats)
{
    return stats->count ? stats->total / stats->count : 0;
}

/* The standard error of the mean, as a percentage of it: what perf's tables call "stddev". */
static inline double stats_error(const Stats *stats)
{
    if (stats->count < 2 || !stats->total)
        return 0;
    const double count = (double)stats->count, mean = (double)stats->total / count;
    return 100 * sqrt(MAX(stats->squares / count - mean * mean, 0) / (count - 1)) / mean;
}
