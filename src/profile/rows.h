/* A histogram's tables and rows, and the rows' order. */
#pragma once

#include "events/logical.h"
#include "profile/quality.h"
#include "profile/query.h"

typedef struct {
    u64 of[ROW_SUM_COUNT]; /* percentages are stored as periods, or as latencies */
    double squares;        /* the sum of the squares of its own samples' periods */
} Counts;

/* A node of the profile at which stacks pass through a row's function. */
typedef struct RowCall {
    struct RowCall *next;
    u32 node;
    u32 first, end; /* the tallies below it, as indexes into `tallies_by_stack` */
    bool is_outermost;
} RowCall;

typedef struct Row {
    FieldInput input;               /* the first of the samples in the row */
    const char **cells;             /* the text of each of the query's keys */
    Mean *means;                    /* by key; NULL unless some key is a mean */
    const struct Row *graph_lender; /* the row whose call graph it shows; NULL: its own */
    struct Row *parent;             /* in a hierarchy */
    GPtrArray *children;            /* in a hierarchy; NULL at the last level */
    RowCall *_Atomic calls;         /* in no order; only for call graphs */
    u64 first_seen;                 /* see profile/row_finder.c */
    u64 height;                     /* the fewest callers it was seen with */
    u32 level;
    u32 last_own; /* the last RowTally whose own row this is, plus one */
    bool has_graph;
    Counts counts[]; /* one for each of the table's events */
} Row;

/* What a histogram has made of a tally. */
typedef struct {
    Row *own;      /* NULL if its own place is not shown */
    Weight weight; /* in call graphs */
    u64 stack;
    u32 number;
    u32 earlier_own; /* like Row's `last_own` */
    bool is_selected;
    bool is_in_graphs;      /* it has a stack, and is of its table's first event */
    bool has_own_as_caller; /* so the row's Children already count it */
} RowTally;

/* One logical event, or a group of them side by side. */
typedef struct HistogramTable {
    GPtrArray *events;
    const struct HistogramTable *graph_lender; /* has the rows' `graph_lender`s; or NULL */
    const char *group_name;
    u64 *totals;        /* for each event, the period that is 100% */
    u64 *latencies;     /* for each event, the latency that is 100% */
    u64 *total_samples; /* for each event, the number of samples */
    u64 samples, period, cut_samples;
    double squares;
    u64 period_by_wait[WAIT_KINDS];
    u64 idle_period; /* of the threads that are left out as idle */
    u64 period_by_certainty[CERTAINTY_COUNT];
    GArray *problems;         /* QualityProblem, largest first */
    bool shows_every_problem; /* however small, for -v */
    GPtrArray *tallies;       /* the selected tallies of the first event */
    GPtrArray *rows;
    InternTable *gathered_problems;
} HistogramTable;

typedef struct {
    const Profile *profile;
    const Query *query;
    GPtrArray *tables;         /* only those with samples */
    HistogramTable **table_of; /* by recorded event; NULL if it has no table */
    u32 *member_of;            /* by recorded event: its index in its table */
    Weight *weight_of;         /* by recorded event: its part of its table's total */
    RowTally *tallies;         /* in the order of the profile's `tallies_by_stack` */
    GPtrArray *all_rows;       /* shown or not */
    LogicalEvents logical;
    Arena arena;
} Histogram;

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

/* What is 100% of one of the table's events, in the unit of a sum. */
static inline u64 table_total(const HistogramTable *table, RowSum row_sum, u32 member)
{
    return (row_sum_is_latency(row_sum) ? table->latencies : table->totals)[member];
}

/* What is 100% in the table's call graphs. */
static inline u64 table_graph_total(const HistogramTable *table, const Query *query)
{
    return table_total(table->graph_lender ?: table, query->self_sum, 0);
}

/* Whether each sample stands for a known length of time. */
static inline bool table_has_durations(const HistogramTable *table)
{
    return table_is_of_time(table) || event_interval(table_event(table));
}

/* For a key that is a mean, by its index: the plain average, and the value in the field's MeanForm.
 * NaN if no sample had a value. */
double row_average(const Row *row, u32 key);
double row_mean(const Row *row, u32 key, const Field *field);

/* At every level of a hierarchy, drops the rows that the query leaves out, fills in the cells of
 * the others from `arena`, and sorts them. */
void table_sort_rows(const HistogramTable *table, const Query *query, Pool *pool, Arena *arena);
