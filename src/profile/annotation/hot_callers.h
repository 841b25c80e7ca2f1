/* A table's samples by the calls that they are under. A wait is always in the C library or the
 * kernel, so this is what finds the program's own line. */
#pragma once

#include "profile/histogram.h"

typedef struct {
    u32 place;
    u64 period;
} HotCall;

typedef struct {
    const Symbol *symbol;
    GArray *calls; /* HotCall; at least one */
    u64 period;
    double nearness; /* the period, with each sample's divided by how many calls away it is */
    const Tally *last_counted;
} HotCaller;

/* A sample counts once for each function, at its innermost call, and not for the function that it
 * is itself in. Those that are nearest to most of the time come first. */
GPtrArray *hot_callers(const Histogram *histogram, const HistogramTable *table);
