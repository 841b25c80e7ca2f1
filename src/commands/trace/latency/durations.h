/* The distribution of any number of durations, in fixed memory. Zeroed, it is empty. */
#pragma once

#include "base/stats.h"

/* Each power of two has 64 buckets, so the middle of one is within 0.8% of its contents. */
enum { DURATION_BITS = 6, DURATION_BUCKETS = (64 - DURATION_BITS + 1) << DURATION_BITS };

typedef struct {
    Stats stats;
    u64 counts[DURATION_BUCKETS];
} Durations;

void durations_add(Durations *durations, u64 ns);

/* The least duration that so many percent of all do not exceed. */
u64 durations_percentile(const Durations *durations, unsigned percent);
/* The mean of the longest hundredth. */
u64 durations_tail_mean(const Durations *durations);

typedef struct {
    u64 from, below, count;
} DurationRange;

/* At most `most` DurationRanges, from the least duration to the greatest. Their bounds are powers
 * of two, and their counts are exact. */
GArray *durations_histogram(const Durations *durations, unsigned most);
