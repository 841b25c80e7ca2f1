/* `stat`'s rows in every format. */
#pragma once

#include "commands/stat/count_rows.h"
#include "ui/table/table_output.h"

typedef struct {
    TableFormat format;
    const char *separator; /* for -x; NULL otherwise */
    bool groups_digits, shows_table, hides_zeros, only_metrics, omits_summary_label;
} StatStyle;

/* One block of rows: a run, several runs, or an interval. */
typedef struct {
    const StatStyle *style;
    const Aggregation *aggregation;
    const GPtrArray *metrics;
    const GArray *rows;
    enum { STAMP_NONE, STAMP_TIME, STAMP_SUMMARY } stamp; /* what each row starts with */
    u64 time;                                             /* of the interval's end */
    bool is_repeated, has_cgroups;
} StatBlock;

/* A row for each count or, for --metric-only, a column for each metric. */
void stat_table_write(const StatBlock *block, bool with_heading, TableOutput *output);
