/* Whether two measurements differ by more than sampling would make them. */
#pragma once

#include "profile/histogram.h"

/* A row's weight in one recording, and that recording's whole. */
typedef struct {
    Weight part, whole;
    double part_squares, whole_squares; /* of the samples' periods */
} Portion;

static inline double portion_percent(Portion portion)
{
    return percent_of(portion.part.period, portion.whole.period);
}

/* The standard error of the difference of two shares, in percentage points. */
double noise_of_shares(Portion before, Portion after);

/* And that of the difference of their periods. */
double noise_of_counts(Portion before, Portion after);

/* Whether a difference is too large for its standard error. `tests` is how many rows are being
 * asked about, since among many some will differ by chance. */
bool noise_rules_out(double difference, double error, size_t tests);

/* Whether so few samples could ever show a difference. */
bool noise_allows_test(Portion before, Portion after);

bool shares_differ(Portion before, Portion after, size_t tests);
/* Each count is first multiplied by its factor. */
bool counts_differ(Portion before, Portion after, const i64 factors[2], size_t tests);
