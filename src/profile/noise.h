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

/* Whether a difference is real. */
bool differs_beyond_noise(RowWeight before, RowWeight after, NoiseTest test);

/* The average period of the row's samples; NaN if it has none. */
double row_weight_mean(RowWeight weight);
/* Its standard error. */
double noise_of_mean(RowWeight weight);
/* As differs_beyond_noise for NOISE_FOR_SIGNIFICANCE, of those averages. */
bool means_differ(RowWeight before, RowWeight after, size_t tests);

/* A sum of samples and waits, with what is needed to tell how much a rerun would differ. */
typedef struct {
    Weight weight;
    u64 sleeps;
    double chance_variance; /* of what happens at random: samples, and waits for a CPU */
    double sleep_variance;  /* from the spread of the lengths of the sleeps at each stack */
} Amount;

void amount_add(Amount *amount, const Tally *tally, WaitKind wait);

/* One time that was measured and not sampled, and so has the error of one sleep. */
static inline Amount amount_of_duration(u64 nanoseconds)
{
    return (Amount){.weight = {.samples = 1, .period = nanoseconds}, .sleeps = 1};
}

/* As differs_beyond_noise for NOISE_FOR_SIGNIFICANCE, but sleeps count as the exact measurements
 * that they are. */
bool amounts_differ(const Amount *before, const Amount *after, size_t tests);
bool amounts_allow_test(const Amount *before, const Amount *after);

/* Whether two costs are so close that no number of samples would make their change significant. */
bool noise_is_slight(double before, double after);

/* Whether a row has samples enough to count as one of the tests. */
bool noise_allows_test(RowWeight before, RowWeight after);

/* The standard error of the difference of two shares, in percentage points. */
double noise_of_shares(RowWeight before, RowWeight after);

/* The percentage by which a table's total must grow to fail NOISE_FOR_FAIL_WHOLE. */
double noise_least_detectable(const HistogramTable *baseline);
