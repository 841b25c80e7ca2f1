/* A table's samples by the function whose machine code they are in. */
#pragma once

#include "profile/histogram.h"

typedef struct {
    const Binary *binary;
    const Symbol *symbol;
    GPtrArray *tallies; /* of all the table's events */
    u64 period;         /* of its first */
} HotFunction;

/* Hottest first. Code without a name is left out. */
GPtrArray *hot_functions(const Histogram *histogram, const Table *table);

/* Only those that have that name, or were hit in an inlined function that has; if there are none,
 * those of which it is a short form. NULL: all. */
GPtrArray *hot_functions_called(const Histogram *histogram, const Table *table, const char *name);
