#include "profile/comparison/noise.h"

#include <math.h>

/* The chance that any row at all is marked, of two recordings that differ only by sampling. */
#define FALSE_ALARM_RATE 0.001
/* Two runs also differ in their caches and clock rates, however many samples are taken. */
#define LEAST_FACTOR 1.05
enum { FEWEST_SAMPLES = 8 };

/* The period that a sample stands for, as far as noise goes: a sum that one long wait is most of
 * is no better than one sample. */
static double grain_of(double squares, u64 period, Portion portion)
{
    return period ? MAX(squares, 0) / (double)period
                  : portion.whole_squares / (double)MAX(portion.whole.period, 1);
}

static double grain(Portion portion)
{
    return grain_of(portion.part_squares, portion.part.period, portion);
}

/* How many even samples would measure a share as well. */
static double effective_samples(Portion portion)
{
    const double share = portion_percent(portion) / 100;
    const double rest = grain_of(portion.whole_squares - portion.part_squares,
                                 portion.whole.period - portion.part.period, portion);
    return (double)portion.whole.period / ((1 - share) * grain(portion) + share * rest);
}

bool noise_rules_out(double difference, double error, size_t tests)
{
    return erfc(fabs(difference) / error / G_SQRT2) * (double)tests < FALSE_ALARM_RATE;
}

static bool is_notable(double a, double b)
{
    return MAX(a, b) > LEAST_FACTOR * MIN(a, b);
}

double noise_of_shares(Portion before, Portion after)
{
    const double m = effective_samples(before), n = effective_samples(after);
    const double pooled = (m * portion_percent(before) + n * portion_percent(after)) / (m + n);
    return sqrt(pooled * (100 - pooled) * (1 / m + 1 / n));
}

static double noise_of_weighted(Portion before, Portion after, double u, double v)
{
    return sqrt(u * u * (double)before.part.period * grain(before) +
                v * v * (double)after.part.period * grain(after));
}

double noise_of_counts(Portion before, Portion after)
{
    return noise_of_weighted(before, after, 1, 1);
}

bool noise_allows_test(Portion before, Portion after)
{
    return before.part.samples + after.part.samples >= FEWEST_SAMPLES;
}

bool shares_differ(Portion before, Portion after, size_t tests)
{
    const double a = portion_percent(before), b = portion_percent(after);
    /* The ratio of the odds is how much slower the row became, if all else stayed the same. */
    return noise_allows_test(before, after) && is_notable(a * (100 - b), b * (100 - a)) &&
           noise_rules_out(b - a, noise_of_shares(before, after), tests);
}

bool counts_differ(Portion before, Portion after, const i64 factors[2], size_t tests)
{
    const double u = (double)factors[0], v = (double)factors[1];
    const double a = u * (double)before.part.period, b = v * (double)after.part.period;
    return noise_allows_test(before, after) && is_notable(a, b) &&
           noise_rules_out(b - a, noise_of_weighted(before, after, u, v), tests);
}
