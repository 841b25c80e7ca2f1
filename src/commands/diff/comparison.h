/* The rows of several recordings, side by side. The first recording is the baseline. */
#pragma once

#include "profile/noise.h"

typedef struct {
    enum { BY_DELTA_SIZE, BY_DELTA, BY_RATIO, BY_WEIGHTED_DIFFERENCE } kind;
    i64 factors[2]; /* of the baseline's count, and of the other's */
} Computation;

typedef struct {
    Computation computation;
    u64 order; /* the recording whose column the rows are sorted by */
    bool baseline_only;
    const char *event; /* the only event to compare; NULL: all */
} CompareOptions;

/* One row in one recording. */
typedef struct {
    RowWeight weight;
    const Place *place; /* any place in the row; NULL if this recording lacks the row */
    double value;       /* computed against the baseline; NaN if that is impossible */
    bool is_significant;
} RowValue;

typedef struct {
    const char **cells; /* the text of each key */
    bool is_first;      /* sorted before the other rows, whatever its rank */
    double rank;
    RowValue of[]; /* by recording */
} ComparedRow;

/* One event that the baseline has in common with others. */
typedef struct {
    const HistogramTable **tables; /* by recording; NULL where it has no samples of the event */
    GPtrArray *rows;               /* ComparedRow, sorted */
    InternTable *rows_by_key;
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

/* The change of the event's total, in percent; 0 if it may be noise. */
double compared_event_total_change(const ComparedEvent *compared, size_t recording);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
