/* A table's samples by the function whose machine code they are in. */
#pragma once

#include "profile/histogram.h"

typedef struct {
    const Binary *binary;
    const Symbol *symbol;
    GPtrArray *tallies; /* its own, of all the table's events */
    GPtrArray *places;  /* where it was counted */
    u64 period;         /* of the first event */
    const Tally *last_counted;
} HotFunction;

/* Whether a tally is of one of the table's events, and passes the filters. */
static inline bool table_selects(const Histogram *histogram, const HistogramTable *table,
                                 const Tally *tally)
{
    return histogram->table_of[tally->context->event] == table &&
           query_selects(histogram->query, histogram->profile, tally);
}

/* Hottest first. Code without a name is left out. */
GPtrArray *hot_functions(const Histogram *histogram, const HistogramTable *table);

/* The hot functions that have that name, or have samples in an inlined function of that name. If
 * there are none, those that `name` is a short form of. NULL matches all. `with_children` also
 * counts a sample, once, in each of its callers. */
GPtrArray *hot_functions_called(const Histogram *histogram, const HistogramTable *table,
                                const char *name, bool with_children);
