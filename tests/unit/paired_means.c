#include "suites.h"

#include "commands/stat/compare/paired_means.h"

#include <math.h>

static void test_critical_values(void)
{
    static const struct {
        u64 degrees;
        double t;
    } table[] = {{1, 12.7062}, {2, 4.3027},  {3, 3.1824},   {4, 2.7764},
                 {9, 2.2622},  {30, 2.0423}, {120, 1.9799}, {100000, 1.9600}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        g_assert_cmpfloat_with_epsilon(student_t_95(table[i].degrees), table[i].t, 1e-4);
}

static PairedMeans means_of(const double *olds, const double *news, size_t count)
{
    PairedMeans means = {0};
    for (size_t i = 0; i < count; i++)
        paired_means_add(&means, olds[i], news[i]);
    return means;
}

/* The differences are 1, 2 and 3: their standard error is 1 / sqrt(3), and t is 4.3027. */
static void test_pairs_cancel_what_they_share(void)
{
    const PairedMeans means = means_of((double[]){10, 50, 90}, (double[]){11, 52, 93}, 3);
    const Interval difference = paired_means_difference(&means);
    g_assert_cmpfloat_with_epsilon(difference.low, 2 - 2.4841, 1e-4);
    g_assert_cmpfloat_with_epsilon(difference.high, 2 + 2.4841, 1e-4);
}

static void test_the_change_from_a_constant(void)
{
    const PairedMeans means = means_of((double[]){50, 50, 50}, (double[]){149, 150, 151}, 3);
    const Interval change = paired_means_change(&means);
    g_assert_cmpfloat_with_epsilon(change.value, 200, 1e-9);
    g_assert_cmpfloat_with_epsilon(change.low, 200 - 2 * 2.4841, 1e-3);
    g_assert_cmpfloat_with_epsilon(change.high, 200 + 2 * 2.4841, 1e-3);
}

static void test_what_cannot_be_known(void)
{
    const PairedMeans one = means_of((double[]){1}, (double[]){2}, 1);
    g_assert_true(isnan(paired_means_difference(&one).low));
    const PairedMeans near_zero = means_of((double[]){0, 1, 0}, (double[]){90, 91, 92}, 3);
    g_assert_true(isnan(paired_means_change(&near_zero).high));
    g_assert_cmpfloat(paired_means_difference(&near_zero).low, >, 0);
}

static void test_nothing_falls_by_more_than_all(void)
{
    const PairedMeans means = means_of((double[]){50, 50}, (double[]){10, 30}, 2);
    const Interval change = paired_means_change(&means);
    g_assert_cmpfloat(change.low, ==, -100);
    g_assert_cmpfloat_with_epsilon(change.high, -60 + 20 * 12.7062, 1e-2);
}

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static void test_few_runs_cover_the_truth_95_times_in_100(void)
{
    enum { TRIALS = 10000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int runs = 2; runs <= 8; runs *= 2) {
        int covered = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            PairedMeans means = {0};
            for (int run = 0; run < runs; run++) {
                const double old = 100 + 2 * normal(random);
                paired_means_add(&means, old, 130 + 5 * normal(random));
            }
            const Interval change = paired_means_change(&means);
            covered += change.low < 30 && 30 < change.high;
        }
        g_assert_cmpfloat_with_epsilon((double)covered / TRIALS, 0.95, 0.007);
    }
}

void add_paired_means_tests(void)
{
    g_test_add_func("/paired-means/critical-values", test_critical_values);
    g_test_add_func("/paired-means/difference", test_pairs_cancel_what_they_share);
    g_test_add_func("/paired-means/change", test_the_change_from_a_constant);
    g_test_add_func("/paired-means/unknown", test_what_cannot_be_known);
    g_test_add_func("/paired-means/lowest", test_nothing_falls_by_more_than_all);
    g_test_add_func("/paired-means/coverage", test_few_runs_cover_the_truth_95_times_in_100);
}
