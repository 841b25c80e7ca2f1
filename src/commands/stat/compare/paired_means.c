#include "commands/stat/compare/paired_means.h"

#include <math.h>

#define CONFIDENCE 0.95

void paired_means_add(PairedMeans *means, double old_value, double new_value)
{
    const double old_step = old_value - means->old_mean, new_step = new_value - means->new_mean;
    means->count++;
    means->old_mean += old_step / (double)means->count;
    means->new_mean += new_step / (double)means->count;
    means->old_squares += old_step * (old_value - means->old_mean);
    means->new_squares += new_step * (new_value - means->new_mean);
    means->products += old_step * (new_value - means->new_mean);
}

/* The chance that |t| is under sqrt(degrees) * tan(angle). For whole degrees of freedom it is a
 * finite series in the angle's cosine. */
static double chance_within(double angle, u64 degrees)
{
    const bool is_odd = degrees % 2;
    const double cosine = cos(angle);
    double sum = 0, term = is_odd ? cosine : 1;
    for (u64 power = is_odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double student_t_95(u64 degrees_of_freedom)
{
    enum { BISECTIONS = 50 };
    double low = 0, high = G_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        if (chance_within(middle, degrees_of_freedom) < CONFIDENCE)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees_of_freedom) * tan(low);
}

/* Turns a sum of squared deviations into the square of its mean's margin of error. */
static double margin_factor(const PairedMeans *means)
{
    if (means->count < 2)
        return NAN;
    const double count = (double)means->count, t = student_t_95(means->count - 1);
    return t * t / (count * (count - 1));
}

Interval paired_means_difference(const PairedMeans *means)
{
    const double squares = means->old_squares + means->new_squares - 2 * means->products;
    const double margin = sqrt(margin_factor(means) * MAX(squares, 0));
    const double value = means->count ? means->new_mean - means->old_mean : NAN;
    return (Interval){.value = value, .low = value - margin, .high = value + margin};
}

/* No count is negative, so no ratio is. NaN stays NaN. */
static double percent_change(double ratio)
{
    return ratio < 0 ? -100 : 100 * (ratio - 1);
}

/* The bounds are the ratios r at which a t test of new - r * old is on the edge of significance:
 * the roots of a * r^2 - 2 * b * r + c. */
Interval paired_means_change(const PairedMeans *means)
{
    const double old_mean = means->old_mean, new_mean = means->new_mean,
                 factor = margin_factor(means);
    const double a = old_mean * old_mean - factor * means->old_squares;
    const double b = old_mean * new_mean - factor * means->products;
    const double c = new_mean * new_mean - factor * means->new_squares;
    const double root = a > 0 ? sqrt(MAX(b * b - a * c, 0)) : NAN;
    return (Interval){.value = old_mean > 0 ? percent_change(new_mean / old_mean) : NAN,
                      .low = percent_change((b - root) / a),
                      .high = percent_change((b + root) / a)};
}
