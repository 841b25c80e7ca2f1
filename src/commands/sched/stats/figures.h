/* Names the counters of a line of /proc/schedstat, and derives more figures from them. */
#pragma once

#include "commands/sched/stats/schedstat.h"

/* The strings are interned. A number that does not apply is NaN. */
typedef struct {
    const char *section; /* NULL for a CPU's own */
    const char *name, *meaning;
    bool is_derived, is_ratio;
    double value;   /* for each CPU, on average */
    double percent; /* of the counter that this is a part of */
    double jiffies; /* from one such event to the next, on average */
} Figure;

/* Returns the Figures of a line of schedstat_growth. */
GArray *figures_of(const SchedstatLine *line);
/* `name` is interned. NULL if there is none. */
const Figure *figure_named(const GArray *figures, const char *name);
/* Returns those of `first`, and each that only `second` has, after the one that it follows there.
 */
GArray *figures_union(const GArray *first, const GArray *second);
