/* The rows of one event's table in a histogram, and their order. */
#pragma once

#include "profile/quality.h"
#include "profile/query.h"

typedef struct {
    u64 of[ROW_SUM_COUNT]; /* percentages are stored as periods */
    double squares;        /* the sum of the squares of its own samples' periods */
} Counts;

/* The part of a tally's stack that a row's call graph shows: from one place to the root, or to the
 * leaf. */
typedef struct {
    u32 tally;
    u32 start; /* an index into the tally's places */
} Path;

typedef struct Row {
    FieldInput input;   /* one of the samples in the row */
    const char **cells; /* the text of each of the query's keys */
    GArray *paths;
    struct Row *parent;  /* in a hierarchy */
    GPtrArray *children; /* in a hierarchy; NULL at the last level */
    u32 level;
    u32 last_tally;  /* the last tally added, plus one: a recursive stack counts once */
    u32 height;      /* the fewest callers it was seen with */
    Counts counts[]; /* one for each of the table's events */
} Row;

/* One logical event, or a group of them side by side. */
typedef struct {
    GPtrArray *events;
    const char *group_name;
    u64 *totals;        /* for each event, the period that is 100% */
    u64 *total_samples; /* for each event, the number of samples */
    u64 samples, period, cut_samples;
    double squares;
    u64 period_by_wait[WAIT_KINDS];
    u64 period_by_certainty[CERTAINTY_COUNT];
    GArray *problems;   /* QualityProblem, largest first */
    GPtrArray *tallies; /* the selected tallies of the first event */
    GPtrArray *rows;
    InternTable *rows_by_key, *gathered_problems;
} HistogramTable;

static inline const Event *table_event(const HistogramTable *table)
{
    return table->events->pdata[0];
}

/* Whether the table's periods are nanoseconds. */
static inline bool table_is_of_time(const HistogramTable *table)
{
    return attr_is_clock(&table_event(table)->attr) || event_wait_kind(table_event(table));
}

static inline bool row_sum_is_share(RowSum row_sum)
{
    return row_sum < ROW_SUM_SAMPLES;
}

/* Whether each sample stands for a known length of time. */
static inline bool table_has_durations(const HistogramTable *table)
{
    return table_is_of_time(table) || event_interval(table_event(table));
}

/* At every level of a hierarchy, drops the rows that the query leaves out, fills in the cells of
 * the others from `arena`, and sorts them. */
void table_sort_rows(const HistogramTable *table, const Query *query, Arena *arena);
