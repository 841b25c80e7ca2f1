/* Whether two measurements differ by more than sampling would make them. */
#pragma once

#include "profile/histogram.h"

/* A row's weight in one recording, and that recording's whole. */
typedef struct {
    Weight part, whole;
    double part_squares, whole_squares; /* sums of the squares of the samples' periods */
} RowWeight;

static inline double row_weight_percent(RowWeight weight)
{
    return percent_of(weight.part.period, weight.whole.period);
}

/* What the answer is for. Each purpose has its own strictness. */
typedef enum {
    NOISE_FOR_SIGNIFICANCE, /* marking a row, or a total, as changed */
    NOISE_FOR_FAIL_PART,    /* failing --fail-above on a function or a row */
    NOISE_FOR_FAIL_WHOLE,   /* failing it on the total */
} NoisePurpose;

typedef struct {
    NoisePurpose purpose;
    bool is_of_shares;  /* rather than of periods */
    const i64 *factors; /* of the two periods; NULL for 1 and 1 */
    size_t tests;       /* how many rows are tested, since among many some differ by chance */
} NoiseTest;

/* The one decision of whether a difference is real. */
bool differs_beyond_noise(RowWeight before, RowWeight after, NoiseTest test);

/* Whether a row has samples enough to count as one of the tests. */
bool noise_allows_test(RowWeight before, RowWeight after);

/* The standard error of the difference of two shares, in percentage points. */
double noise_of_shares(RowWeight before, RowWeight after);

/* The percentage by which a table's total must grow to fail NOISE_FOR_FAIL_WHOLE. */
double noise_least_detectable(const HistogramTable *baseline);
