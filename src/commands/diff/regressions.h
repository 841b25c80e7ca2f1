/* The verdict of diff --fail-above: what costs more than it did. */
#pragma once

#include "profile/comparison/comparison.h"

typedef struct {
    double percent;   /* the most that anything may grow by */
    size_t baselines; /* 0: each recording is judged against the first. Or else so many are reruns
                         of the baseline, and the others are reruns of the change */
} Gate;

typedef struct {
    const Contrast *contrast;
    size_t recording;
    const char *name; /* NULL: the whole */
    bool has_callees;
    u64 before, after;
    i64 own_rise;    /* without callees */
    bool is_certain; /* or else sampling noise could explain it */
} Regression;

/* The whole, and then each function, that grew by more than the gate allows. Causes
 * come before their callers. Where the rows are not of functions, they take their place. The names
 * are put in `arena`. */
GArray *regressions_find(const Comparison *comparison, Gate gate, Arena *arena);

/* Time spent waiting for a CPU says how busy the machine was, so it is judged only by request. */
static inline bool contrast_is_judged(const Comparison *comparison, const Contrast *contrast)
{
    return comparison->options.event ||
           event_wait_kind(table_event(contrast->tables[0])) != WAIT_FOR_CPU;
}
