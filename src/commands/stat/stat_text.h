/* Prints `stat`'s counts in every format. */
#pragma once

#include "commands/stat/count_rows.h"
#include "ui/table/table_output.h"

typedef struct {
    TableFormat format;
    const char *separator; /* for -x; NULL otherwise */
    bool groups_digits, shows_table, hides_zeros, only_metrics, omits_summary_label, is_repeated;
} StatStyle;

/* One block of rows: a run, several runs, or an interval. */
typedef struct {
    const StatStyle *style;
    const Aggregation *aggregation;
    const GArray *rows;
    const GPtrArray *metric_rows; /* for --metric-only: the DerivedMetrics of each aggregate */
    enum { STAMP_NONE, STAMP_TIME, STAMP_SUMMARY } stamp; /* what each row starts with */
    u64 time;                                             /* of the interval's end */
} StatBlock;

/* A row for each count or, for --metric-only, a column for each metric. */
void stat_table_write(const StatBlock *block, bool with_heading, TableOutput *output);

/* The table of a whole run in padded text, with a title, the times and advice. `subject` is such as
 * "'make'" or "process id '123'". `last` are the last run's counts. */
void stat_run_write(const StatBlock *block, const char *subject, const CountSet *last,
                    TableOutput *output);
