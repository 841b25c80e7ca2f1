/* What is worked out from counts: rates, ratios, and the vendors' metrics. */
#pragma once

#include "analysis/ledger.h"
#include "event/metrics.h"

typedef struct {
    double value; /* NaN for a metric whose events were not counted */
    int decimals;
    bool is_percentage;
    const char *unit;
    const char *name; /* of a metric; NULL otherwise */
} Figure;

/* The usual figure for one line, from that part's counts alone. False if it has none. */
bool figure_for_line(const Ledger *ledger, const Portion *part, u32 line, Figure *figure);

Figure figure_for_metric(const Ledger *ledger, const Portion *part, const ChosenMetric *metric);
