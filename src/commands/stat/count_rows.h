/* The rows that `stat` shows, in order, whatever the format. */
#pragma once

#include "commands/stat/derived_metrics.h"

typedef struct {
    const CountTotal *total;
    double value;         /* in the event's unit; NaN if it was not counted */
    double running_share; /* of the time enabled, in percent */
    u64 running;
    bool is_continued; /* the row only adds another metric to the one before */
    DerivedMetric derived;
} CountRow;

/* With `hides_zeros`, rows that counted nothing are left out. For `names_metrics`, see
 * derived_metric_for_event. */
GArray *count_rows(const Aggregation *aggregation, const GPtrArray *metrics, bool hides_zeros,
                   bool names_metrics);
