/* The verdict of diff --fail-above: which rows have become slower. */
#pragma once

#include "analysis/comparison.h"

typedef struct {
    const Contrast *contrast;
    const Change *change;
    size_t recording;
    bool is_real; /* and not only that the rest shrank, or that the recording is shorter */
} Growth;

/*
 * The rows that rose by more than noise, and by more than so many points of the baseline's whole.
 * That is of their shares, or where the comparison is of counts, of those.
 */
GArray *growths_find(const Comparison *comparison, double points);

/* Time spent waiting for a CPU says how busy the machine was, so it is judged only by request. */
static inline bool contrast_is_judged(const Comparison *comparison, const Contrast *contrast)
{
    return comparison->options.event ||
           event_wait_kind(table_event(contrast->tables[0])) != WAIT_FOR_CPU;
}
