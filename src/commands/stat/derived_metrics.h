/* What is worked out from counts: rates, ratios, and the vendors' metrics. */
#pragma once

#include "commands/stat/aggregation.h"
#include "events/metrics/metrics.h"

typedef struct {
    double value; /* NaN for a metric whose events were not counted */
    int decimals;
    bool is_percentage;
    const char *unit;    /* NULL if there is no metric */
    const char *name;    /* of a metric; NULL otherwise */
    const char *subject; /* tells it from another of its name: a cgroup, a PMU or an event */
} DerivedMetric;

/* "GHz", or for a metric its unit, two spaces and its name. */
char *derived_metric_title(const DerivedMetric *derived);

/* The usual rate or ratio for one event, from its aggregate's counts alone; or none. With
 * `is_named`, it has the name and the unit that it has under -M, if any. */
DerivedMetric derived_metric_for_event(const CountTotal *total, bool is_named);

DerivedMetric derived_metric_evaluate(const Aggregate *aggregate, const ChosenMetric *metric);

/* The metrics or, if there are none, the ratios. Every aggregate gives the same list, with its own
 * values. */
GArray *derived_metrics_of(const Aggregate *aggregate, const GPtrArray *metrics);
