/* The rows of several recordings, side by side. The first recording is the baseline. */
#pragma once

#include "profile/comparison/noise.h"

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

typedef struct {
    Portion portion;
    const Place *place; /* any place in the row; NULL if this recording lacks the row */
    double value;       /* computed against the baseline; NaN if that is impossible */
    bool is_significant;
} Side;

typedef struct {
    const char **cells; /* the text of each key */
    bool is_first;      /* sorted before the other rows, whatever its rank */
    double rank;
    Side sides[]; /* by recording */
} Change;

/* One event that the baseline has in common with others. */
typedef struct {
    const Table **tables; /* by recording; NULL where it has no samples of the event */
    GPtrArray *changes;   /* sorted */
    InternTable *changes_by_key;
} Contrast;

typedef struct {
    const Histogram *const *histograms;
    size_t count;
    CompareOptions options;
    GArray *contrasts;
    GPtrArray *left_out; /* Events that have no counterpart */
    Arena arena;
} Comparison;

/* The histograms have the same keys, no groups, and names that have been aligned. */
Comparison *comparison_new(const Histogram *const *histograms, size_t count,
                           const CompareOptions *options, GError **error);
void comparison_free(Comparison *comparison);

/* The change of the event's total, in percent; 0 if it may be noise. */
double contrast_change_of_whole(const Contrast *contrast, size_t recording);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
