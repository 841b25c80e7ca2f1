/* The verdict of diff --fail-above: what costs more than it did. */
#pragma once

#include "commands/diff/comparison.h"

typedef struct {
    double percent; /* the most that anything may grow by */
    /* How many of the recordings are runs of the baseline. The rest are runs of the change.
     * With 0, each recording is compared with the first. */
    u64 baselines;
} GrowthLimit;

typedef struct {
    const ComparedEvent *compared;
    size_t recording;
    const char *name; /* NULL: the whole */
    bool has_callees;
    u64 before, after;
    i64 self_increase; /* without callees */
    bool is_certain;   /* or else sampling noise could explain it */
} Regression;

/* Lists the Regressions: the total, and then each function that grew by more than the limit allows,
 * causes before their callers. If the sort keys have no function, rows are checked instead. The
 * names are allocated in `arena`. */
GArray *regressions_find(const Comparison *comparison, GrowthLimit limit, Arena *arena);

/* Time spent waiting for a CPU says how busy the machine was, so it is checked only if --event asks
 * for it. */
static inline bool regressions_check_event(const Comparison *comparison,
                                           const ComparedEvent *compared)
{
    return comparison->options.event ||
           event_wait_kind(table_event(compared->tables[0])) != WAIT_FOR_CPU;
}
