/* The rows that `stat` shows, in order, whatever the format. */
#pragma once

#include "commands/stat/derived_metrics.h"

typedef struct {
    const Part *part;
    const Line *line;
    const Cell *cell;
    double value;                 /* in the event's unit; NaN if it was not counted */
    double spread, running_share; /* percentages */
    u64 running;
    bool is_continued; /* it only adds a figure to the row before */
    bool has_figure;
    Figure figure;
} CountRow;

/* `metrics` may be NULL. With `hides_zeros`, rows that counted nothing are left out. */
GArray *count_rows(const Aggregation *aggregation, const GPtrArray *metrics, bool hides_zeros);
