#include "profile/stacks/row_samples.h"

static int compare_times(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->tally->number, b->tally->number);
}

static bool is_within(const Row *own, const Row *row)
{
    while (own && own != row)
        own = own->parent;
    return own;
}

GArray *row_samples(const Histogram *histogram, const Row *row, u64 most)
{
    const Profile *profile = histogram->profile;
    g_autofree bool *is_in_row = g_new(bool, profile->tallies->len);
    for (guint i = 0; i < profile->tallies->len; i++)
        is_in_row[histogram->tallies[i].number] = is_within(histogram->tallies[i].own, row);
    GArray *hits = ARRAY_OF(Hit);
    FOR_EACH(Hit, hit, profile->hits)
        if (is_in_row[hit->tally->number])
            g_array_append_vals(hits, hit, 1);
    g_array_sort(hits, compare_times);
    const u64 count = MIN(most, hits->len);
    for (u64 i = 0; i < count; i++)
        g_array_index(hits, Hit, i) = g_array_index(hits, Hit, i * hits->len / count);
    return g_array_set_size(hits, (guint)count);
}

GArray *samples_around(const Profile *profile, const Hit *hit, guint reach)
{
    GArray *hits = ARRAY_OF(Hit);
    guint before = 0;
    FOR_EACH(Hit, other, profile->hits) {
        if (other->tally->context->tid != hit->tally->context->tid)
            continue;
        g_array_append_vals(hits, other, 1);
        before += compare_times(other, hit) < 0;
    }
    g_array_sort(hits, compare_times);
    g_array_set_size(hits, MIN(hits->len, before + 1 + reach));
    return g_array_remove_range(hits, 0, (guint)saturating_subtract(before, reach));
}
