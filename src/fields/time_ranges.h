/* The spans that --time picks: "1234.5,1235 1240,", or "10%/2,50%-60%" of the recording. */
#pragma once

#include "perfdata/header.h"

typedef struct {
    u64 first, last; /* inclusive */
} TimeRange;

static inline u64 time_range_end(const TimeRange *range)
{
    return range->last + (range->last < UINT64_MAX);
}

/* Returns TimeRanges that are in order, and do not overlap. */
GArray *time_ranges_parse(const char *text, const Header *header, GError **error);
