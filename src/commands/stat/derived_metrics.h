/* What is worked out from counts: rates, ratios, and the vendors' metrics. */
#pragma once

#include "commands/stat/aggregation.h"
#include "events/metrics/metrics.h"

typedef struct {
    double value; /* NaN for a metric whose events were not counted */
    int decimals;
    bool is_percentage;
    const char *unit;
    const char *name;    /* of a metric; NULL otherwise */
    const char *subject; /* what tells it from another of its name: a cgroup, a PMU or an event */
} Figure;

/* "GHz", or for a metric its unit, two spaces and its name. */
char *figure_title(const Figure *figure);

/* The usual figure for one line, from that part's counts alone. False if it has none. */
bool figure_for_line(const Aggregation *aggregation, const Part *part, u32 line, Figure *figure);

Figure figure_for_metric(const Aggregation *aggregation, const Part *part,
                         const ChosenMetric *metric);

/* The metrics or, if there are none, the ratios. Every part gives the same list, with its own
 * values. */
GArray *figures_of_part(const Aggregation *aggregation, const Part *part, const GPtrArray *metrics);
