/* What is worked out from counts: rates, ratios, and the vendors' metrics. */
#pragma once

#include "commands/stat/aggregation.h"
#include "events/metrics/metrics.h"

typedef struct {
    double value; /* NaN for a metric whose events were not counted */
    int decimals;
    bool is_percentage;
    const char *unit;
    const char *name; /* of a metric; NULL otherwise */
    const char
        *subject; /* what distinguishes it from another of its name: a cgroup, a PMU or an event */
} DerivedMetric;

/* "GHz", or for a metric its unit, two spaces and its name. */
char *derived_metric_title(const DerivedMetric *derived);

/* The usual rate or ratio for one event, from that aggregate's counts alone. False if it has none.
 */
bool derived_metric_for_event(const Aggregation *aggregation, const Aggregate *aggregate, u32 index,
                              DerivedMetric *derived);

DerivedMetric derived_metric_evaluate(const Aggregation *aggregation, const Aggregate *aggregate,
                                      const ChosenMetric *metric);

/* The metrics or, if there are none, the ratios. Every aggregate gives the same list, with its own
 * values. */
GArray *derived_metrics_of(const Aggregation *aggregation, const Aggregate *aggregate,
                           const GPtrArray *metrics);
