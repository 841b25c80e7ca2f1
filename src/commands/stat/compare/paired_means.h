/* The means of two quantities that were measured in pairs, and how surely they differ. */
#pragma once

#include "base/types.h"

/* A zeroed one is empty. */
typedef struct {
    u64 count;
    double old_mean, new_mean;
    double old_squares, new_squares, products; /* sums over the deviations from the means */
} PairedMeans;

void paired_means_add(PairedMeans *means, double old_value, double new_value);

/* An estimate and its 95% confidence interval. What cannot be known is NaN. */
typedef struct {
    double value, low, high;
} Interval;

/* The new mean less the old, by a paired t test. */
Interval paired_means_difference(const PairedMeans *means);

/* The new mean over the old, less one, in percent. The interval is Fieller's, so it excludes zero
 * when the difference's does. It has no bounds if the old mean could be zero, and none below -100.
 */
Interval paired_means_change(const PairedMeans *means);

/* The value that Student's t is within 95% of the time. */
double student_t_95(u64 degrees_of_freedom);
