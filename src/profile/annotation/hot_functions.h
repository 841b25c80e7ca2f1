/* A table's samples by the function whose machine code they are in. */
#pragma once

#include "profile/histogram.h"

typedef struct {
    const Binary *binary;
    const Symbol *symbol;
    GPtrArray *tallies; /* of all the table's events */
    u64 period;         /* of the first event */
} HotFunction;

/* Hottest first. Code without a name is left out. */
GPtrArray *hot_functions(const Histogram *histogram, const HistogramTable *table);

/* The hot functions that have that name, or have samples in an inlined function of that name. If
 * there are none, those that `name` is a short form of. NULL matches all. */
GPtrArray *hot_functions_called(const Histogram *histogram, const HistogramTable *table,
                                const char *name);
