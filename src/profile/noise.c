#include "profile/noise.h"

#include <float.h>
#include <math.h>

enum { FEWEST_SAMPLES = 8 };

/* Two standard errors, and the chance that a normal variable strays further than that. */
#define WHOLE_ERRORS 2.0
#define WHOLE_FALSE_ALARM_RATE 0.0455

/* A sleep is measured exactly, but in a rerun its wake-up comes a scheduler's tick or so apart. */
#define SLEEP_ERROR (2.0 * NS_PER_MS)
/* Uneven sleeps often add up to a steady sum, as a pipe's reader's do, so their spread explains
 * only this much of it. */
#define MOST_SLEEP_SPREAD 0.05

static const struct {
    double false_alarm_rate; /* for all the tests together, if only sampling differs */
    double least_factor;
    u64 fewest_samples;
} limits[] = {
    /* Two runs also differ by a few percent in caches and clock rates, however many samples are
       taken. --fail-above's percentage already allows for this. */
    [NOISE_FOR_SIGNIFICANCE] = {0.001, 1.05, FEWEST_SAMPLES},
    [NOISE_FOR_FAIL_PART] = {0.001, 1, FEWEST_SAMPLES},
    /* The total is one test, and it varies less than a random sample of it would. */
    [NOISE_FOR_FAIL_WHOLE] = {WHOLE_FALSE_ALARM_RATE, 1, 0},
};

/* The effective period of one sample. Periods may be uneven: a sum that is mostly one long wait is
 * no more precise than one sample. */
static double period_per_sample_of(double squares, u64 period, RowWeight weight)
{
    return period ? MAX(squares, 0) / (double)period
                  : weight.whole_squares / (double)MAX(weight.whole.period, 1);
}

static double period_per_sample(RowWeight weight)
{
    return period_per_sample_of(weight.part_squares, weight.part.period, weight);
}

/* How many samples of equal period would measure the share as precisely. */
static double effective_samples(RowWeight weight)
{
    const double share = row_weight_percent(weight) / 100;
    const double rest = period_per_sample_of(weight.whole_squares - weight.part_squares,
                                             weight.whole.period - weight.part.period, weight);
    return (double)weight.whole.period / ((1 - share) * period_per_sample(weight) + share * rest);
}

double noise_of_shares(RowWeight before, RowWeight after)
{
    const double m = effective_samples(before), n = effective_samples(after);
    const double pooled =
        (m * row_weight_percent(before) + n * row_weight_percent(after)) / (m + n);
    return sqrt(pooled * (100 - pooled) * (1 / m + 1 / n));
}

bool noise_allows_test(RowWeight before, RowWeight after)
{
    return before.part.samples + after.part.samples >= FEWEST_SAMPLES;
}

typedef struct {
    double difference, error;
    double ratio_of[2]; /* their ratio is the factor by which the cost changed */
} Estimate;

static Estimate estimate_shares(RowWeight before, RowWeight after)
{
    const double a = row_weight_percent(before), b = row_weight_percent(after);
    /* The ratio of the odds is how much slower the row became, if all else stayed the same. */
    return (Estimate){.difference = b - a,
                      .error = noise_of_shares(before, after),
                      .ratio_of = {a * (100 - b), b * (100 - a)}};
}

static Estimate estimate_periods(RowWeight before, RowWeight after, const i64 *factors)
{
    const double u = factors ? (double)factors[0] : 1, v = factors ? (double)factors[1] : 1;
    const double a = u * (double)before.part.period, b = v * (double)after.part.period;
    return (Estimate){
        .difference = b - a,
        .error = sqrt(u * a * period_per_sample(before) + v * b * period_per_sample(after)),
        .ratio_of = {a, b}};
}

static bool is_slight(double a, double b, NoisePurpose purpose)
{
    return MAX(a, b) <= limits[purpose].least_factor * MIN(a, b);
}

static bool is_beyond_noise(Estimate found, NoisePurpose purpose, size_t tests)
{
    const double chance = erfc(fabs(found.difference) / found.error / G_SQRT2);
    return !is_slight(found.ratio_of[0], found.ratio_of[1], purpose) &&
           chance * (double)tests < limits[purpose].false_alarm_rate;
}

bool noise_is_slight(double before, double after)
{
    return is_slight(before, after, NOISE_FOR_SIGNIFICANCE);
}

bool differs_beyond_noise(RowWeight before, RowWeight after, NoiseTest test)
{
    if (before.part.samples + after.part.samples < limits[test.purpose].fewest_samples)
        return false;
    const Estimate found = test.is_of_shares ? estimate_shares(before, after)
                                             : estimate_periods(before, after, test.factors);
    return is_beyond_noise(found, test.purpose, test.tests);
}

double row_weight_mean(RowWeight weight)
{
    return weight.part.samples ? (double)weight.part.period / (double)weight.part.samples : NAN;
}

double noise_of_mean(RowWeight weight)
{
    const double count = (double)weight.part.samples, mean = row_weight_mean(weight);
    return count > 1 ? sqrt(MAX(weight.part_squares / count - mean * mean, 0) / (count - 1)) : 0;
}

bool means_differ(RowWeight before, RowWeight after, size_t tests)
{
    if (MIN(before.part.samples, after.part.samples) < FEWEST_SAMPLES)
        return false;
    const double a = row_weight_mean(before), b = row_weight_mean(after);
    const double error = hypot(noise_of_mean(before), noise_of_mean(after));
    return is_beyond_noise(
        (Estimate){.difference = b - a, .error = MAX(error, DBL_EPSILON), .ratio_of = {a, b}},
        NOISE_FOR_SIGNIFICANCE, tests);
}

/* Many sleeps at one stack, such as a server's replies, may have lengths as random as their spread
 * says. A few long ones have no spread to speak of, however many short ones come with them. */
static double variance_of_sleeps(const Tally *tally)
{
    const double sum = (double)tally->period, most = MOST_SLEEP_SPREAD * sum;
    if (sum * sum < FEWEST_SAMPLES * tally->squares)
        return 0;
    return CLAMP(tally->squares - sum * sum / (double)tally->samples, 0, most * most);
}

void amount_add(Amount *amount, const Tally *tally, WaitKind wait)
{
    weight_add(&amount->weight, tally_weight(tally));
    if (wait == WAIT_ASLEEP) {
        amount->sleeps += tally->samples;
        amount->sleep_variance += variance_of_sleeps(tally);
    } else {
        amount->chance_variance += tally->squares;
    }
}

bool amounts_allow_test(const Amount *before, const Amount *after)
{
    return before->sleeps || after->sleeps ||
           before->weight.samples + after->weight.samples >= FEWEST_SAMPLES;
}

bool amounts_differ(const Amount *before, const Amount *after, size_t tests)
{
    const double a = (double)before->weight.period, b = (double)after->weight.period;
    double variance = before->chance_variance + after->chance_variance;
    /* Reruns would have the same spread. If one side has more, that is part of the change. */
    if (before->sleeps || after->sleeps)
        variance +=
            2 * (MIN(before->sleep_variance, after->sleep_variance) + SLEEP_ERROR * SLEEP_ERROR);
    const Estimate found = {.difference = b - a, .error = sqrt(variance), .ratio_of = {a, b}};
    return amounts_allow_test(before, after) &&
           is_beyond_noise(found, NOISE_FOR_SIGNIFICANCE, tests);
}

double noise_least_detectable(const HistogramTable *baseline)
{
    return 100 * WHOLE_ERRORS * sqrt(2 * baseline->squares) / (double)MAX(baseline->period, 1);
}
