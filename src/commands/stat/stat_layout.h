/* The three ways to write `stat`'s rows. */
#pragma once

#include "commands/stat/count_rows.h"

typedef struct {
    const char *separator; /* for CSV; NULL otherwise */
    bool is_json;
    bool groups_digits, shows_table, hides_zeros, only_figures, omits_summary_label;
} StatStyle;

/* One block of rows: a run, several runs, or an interval. */
typedef struct {
    const StatStyle *style;
    const Aggregation *aggregation;
    const GPtrArray *metrics;
    const GArray *rows;
    const char *stamp; /* an interval's time, or "summary"; NULL otherwise */
    bool has_spread, has_cgroups;
} StatBlock;

static inline bool split_counts_cpus(Split split)
{
    return split >= SPLIT_CORE && split <= SPLIT_NODE;
}

static inline const char *split_name(Split split)
{
    static const char *const names[] = {
        [SPLIT_CPU] = "cpu",       [SPLIT_CORE] = "core", [SPLIT_DIE] = "die",
        [SPLIT_SOCKET] = "socket", [SPLIT_NODE] = "node", [SPLIT_THREAD] = "thread",
    };
    return names[split];
}

/* What stands for a count that there is not. */
static inline const char *count_row_absence(const CountRow *row)
{
    return row->line->is_supported ? "<not counted>" : "<not supported>";
}

static inline int count_row_decimals(const CountRow *row)
{
    return row->line->spec->scale == (double)(u32)CLAMP(row->line->spec->scale, 0, UINT32_MAX) ? 0
                                                                                               : 2;
}

/* These two are the same in any locale. */
void stat_csv_write(const StatBlock *block, GString *out);
void stat_json_write(const StatBlock *block, GString *out);

/* Their pieces. */
void stat_csv_add_text(GString *out, const char *text, const char *separator);
void stat_json_open(const StatBlock *block, const Part *part, GString *out);
void stat_json_add_number(GString *out, const char *key, double number, int decimals);

/* Only the figures, in any of the three. */
void stat_columns_write(const StatBlock *block, bool with_heading, GString *out);

void stat_text_write_rows(const StatBlock *block, GString *out);
void stat_text_write_interval_heading(const StatBlock *block, GString *out);
/* `subject` is such as "'make'" or "process id '123'". `last` are the last run's counts. */
void stat_text_write_report(const StatBlock *block, const char *subject, const CountSet *last,
                            GString *out);
