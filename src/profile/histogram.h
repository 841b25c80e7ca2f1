/* A profile grouped by a query's keys: the rows of a report, sorted. */
#pragma once

#include "events/logical.h"
#include "profile/quality.h"
#include "profile/query.h"

typedef struct {
    u64 samples, period;
} Weight;

static inline void weight_add(Weight *sum, Weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

typedef struct {
    u64 of[METRIC_COUNT]; /* shares are kept as periods */
    double squares;       /* of its own samples' periods */
} Counts;

/* The part of a tally's stack that a row's call graph is to show: from one place to an end. */
typedef struct {
    u32 tally;
    u32 start; /* an index of its places */
} Path;

typedef struct Row {
    Subject subject;    /* one of those that it stands for */
    const char **cells; /* the text of each of the query's keys */
    GArray *paths;
    struct Row *parent;  /* in a hierarchy */
    GPtrArray *children; /* in a hierarchy, but for the last level */
    u32 level;
    u32 last_tally;  /* plus one: a stack counts once in a row, however often it passes through */
    u32 height;      /* the fewest callers it was seen with */
    Counts counts[]; /* one for each of the table's events */
} Row;

/* One logical event, or a group of them side by side. */
typedef struct {
    GPtrArray *events;
    const char *group_name;
    u64 *totals;        /* for each event, the period that is 100% */
    u64 *total_samples; /* and the samples */
    u64 samples, period, cut_samples;
    double squares;
    u64 period_by_wait[WAIT_KINDS];
    u64 period_by_certainty[CERTAINTY_COUNT];
    GArray *problems;   /* Flaw, largest first */
    GPtrArray *tallies; /* those of its first event that are selected */
    GPtrArray *rows;
    InternTable *rows_by_key, *gathered_problems;
} Table;

typedef struct {
    const Profile *profile;
    const Query *query;
    GPtrArray *tables; /* only those with samples */
    Table **table_of;  /* by recorded event; NULL if it has none */
    u32 *member_of;    /* by recorded event: its place in its table */
    Weight *weight_of; /* by recorded event: its part of its table's total */
    LogicalEvents logical;
    Arena arena;
} Histogram;

Histogram *histogram_new(const Profile *profile, const Query *query);
void histogram_free(Histogram *histogram);

static inline const Event *table_event(const Table *table)
{
    return table->events->pdata[0];
}

const char *table_name(const Histogram *histogram, const Table *table);
/* By its name, which may lack its modifiers. The error is for an option --event. */
Table *histogram_find_table(const Histogram *histogram, const char *wanted, GError **error);

/* The recorded events that one of a table's is the sum of; none if it was recorded as it is. */
GPtrArray *histogram_parts(const Histogram *histogram, const Event *event);

/* Whether all its selected samples have one period, so that counting them is as good. */
bool table_is_uniform(const Table *table);

/* Whether its periods are nanoseconds. */
static inline bool table_is_of_time(const Table *table)
{
    return attr_is_clock(&table_event(table)->attr) || event_wait_kind(table_event(table));
}

static inline bool metric_is_share(Metric metric)
{
    return metric < METRIC_SAMPLES;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)
