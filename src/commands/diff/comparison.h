/* The rows of several recordings, side by side. The first recording is the baseline. */
#pragma once

#include "profile/noise.h"

typedef struct {
    enum { BY_DELTA_SIZE, BY_DELTA, BY_RATIO, BY_WEIGHTED_DIFFERENCE, BY_TIME, BY_CYCLES } kind;
    i64 factors[2]; /* of the baseline's count, and of the other's */
} Computation;

typedef struct {
    Computation computation;
    u64 order; /* the recording whose column the rows are sorted by */
    bool baseline_only;
    bool omits_runnable; /* from the changes of wall-clock time; only BY_TIME */
    const char *event;   /* the only event to compare; NULL: all */
} CompareOptions;

/* A time or a count in one recording, and for a later recording how it differs from the baseline's.
 */
typedef struct {
    Amount amount;
    /* Parts of a wall-clock time. The rest of it is dependent waits. */
    Amount direct; /* all but the waits for a CPU and for other threads */
    u64 runnable;
    double percent; /* NaN if the baseline has none */
    bool is_significant;
} Change;

static inline u64 change_period(const Change *change)
{
    return change->amount.weight.period;
}

/* Sets the percentage and the significance of `after`, which is one of so many tests. */
void change_judge(const Change *before, Change *after, size_t tests);

/* The whole of one recording, in a wall-clock comparison. */
typedef struct {
    Change elapsed, running, runnable;
    u64 sleeping;
    bool is_of_longest_thread; /* `elapsed` is, as the recording's own is unknown or filtered */
} WallTimes;

/* One row in one recording. */
typedef struct {
    RowWeight weight;
    const Place *place; /* any place in the row; NULL if it has no samples of its own here */
    double value;       /* computed against the baseline; NaN if that is impossible */
    bool is_significant;

    u64 *spread; /* see block_spread.h; or NULL */

    /* Only BY_TIME. */
    Change self, inclusive;
    Change own;       /* self time, but a sleep is of the user's innermost function on its stack */
    Change charged;   /* the samples in whose stacks this is the innermost row that changed */
    double explained; /* the change that it is the cause of; only in the recording sorted by */
} RowValue;

typedef struct {
    const char **cells; /* the text of each key */
    const Place *place; /* any place in the row, of any recording */
    /* The rows are sorted by these three, highest first. */
    unsigned tier;
    double rank;
    u32 depth;               /* the most frames that it was seen under */
    const Tally *last_tally; /* the last that was added to its inclusive time */
    RowValue of[];           /* by recording */
} ComparedRow;

/* One event that the baseline has in common with others. */
typedef struct {
    const HistogramTable **tables; /* by recording; NULL where it has no samples of the event */
    GPtrArray *rows;               /* ComparedRow, sorted */
    InternTable *rows_by_key;
    Change *totals;  /* by recording, of the samples that match the filters; only BY_TIME */
    WallTimes *wall; /* by recording; only BY_TIME, for the wall-clock table */
    bool has_stacks; /* in every recording that has the event */
} ComparedEvent;

typedef struct {
    const Histogram *const *histograms;
    size_t count;
    CompareOptions options;
    GArray *events;      /* ComparedEvent */
    GPtrArray *left_out; /* Events that have no counterpart */
    Arena arena;
} Comparison;

/* The histograms have the same keys, no groups, and names that have been aligned. */
Comparison *comparison_new(const Histogram *const *histograms, size_t count,
                           const CompareOptions *options, GError **error);
void comparison_free(Comparison *comparison);

/* Finds or adds the row for the keys of `input`. A new one is listed by comparison_sort_rows. */
ComparedRow *comparison_row(Comparison *comparison, const ComparedEvent *compared, size_t recording,
                            const FieldInput *input);
void comparison_sort_rows(const Comparison *comparison, const ComparedEvent *compared);

/* The change of the event's total, in percent; 0 if it may be noise. */
double compared_event_total_change(const ComparedEvent *compared, size_t recording);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
