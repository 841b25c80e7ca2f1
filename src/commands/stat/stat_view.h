/* Shows counts as they come: each interval at once, or all the runs at the end. */
#pragma once

#include "commands/stat/stat_table.h"

typedef struct {
    AggregationOptions aggregation;
    StatStyle style;
    int fd;
    const char *subject;
    const GPtrArray *metrics;
    bool by_interval, shows_summary, clears_screen, is_repeated;

    Aggregation *total;
    CountSet previous;
    unsigned interval_count;
    bool has_csv_heading; /* written already, perhaps to a file that is being appended to */
} StatView;

/* The members before `total` are the caller's to set. */
bool stat_view_add(StatView *view, const CountSet *counts, GError **error);
/* Shows the totals. The EventSpecs of the counts must not have been freed yet. */
bool stat_view_finish(StatView *view, GError **error);
void stat_view_clear(StatView *view);
