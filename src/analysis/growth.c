#include "analysis/growth.h"

/* Of a row that has a say in what is typical. */
#define LEAST_PERCENT 1.0

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Below 1 if most rows shrank alike, as on a faster machine: the median of their ratios. */
static double typical_ratio(const Contrast *contrast, size_t recording)
{
    g_autoptr(GArray) ratios = ARRAY_OF(double);
    FOR_EACH_POINTER(Change, change, intern_values(contrast->changes_by_key)) {
        const Portion before = change->sides[0].portion, after = change->sides[recording].portion;
        const double ratio = percent_of(after.part.period, before.part.period) / 100;
        if (portion_percent(before) >= LEAST_PERCENT && ratio > 0)
            g_array_append_val(ratios, ratio);
    }
    g_array_sort(ratios, compare_doubles);
    return ratios->len ? MIN(g_array_index(ratios, double, ratios->len / 2), 1) : 1;
}

static void find_in(const Comparison *comparison, const Contrast *contrast, size_t recording,
                    double points, GArray *growths)
{
    const Computation *computation = &comparison->options.computation;
    const bool is_of_counts = computation->kind > BY_DELTA;
    const double scale = is_of_counts
                             ? (double)computation->factors[1] / (double)computation->factors[0]
                             : 1 / typical_ratio(contrast, recording);
    FOR_EACH_POINTER(Change, change, intern_values(contrast->changes_by_key)) {
        const Portion before = change->sides[0].portion, after = change->sides[recording].portion;
        const double own_rise =
            scale * percent_of(after.part.period, before.whole.period) - portion_percent(before);
        const double rise =
            is_of_counts ? own_rise : portion_percent(after) - portion_percent(before);
        if (rise > points && change->sides[recording].is_significant)
            g_array_append_vals(growths,
                                &(Growth){contrast, change, recording, own_rise >= rise / 2}, 1);
    }
}

GArray *growths_find(const Comparison *comparison, double points)
{
    GArray *growths = ARRAY_OF(Growth);
    FOR_EACH(Contrast, contrast, comparison->contrasts)
        for (size_t i = 1; i < comparison->count; i++)
            if (contrast->tables[i] && contrast_is_judged(comparison, contrast))
                find_in(comparison, contrast, i, points, growths);
    return growths;
}
