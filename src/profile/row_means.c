#include "profile/row_means.h"

#include "profile/row_finder.h"

#include <math.h>

static void add_tally(Histogram *histogram, const Tally *tally, Row *own, u32 key)
{
    const GArray *keys = histogram->query->keys;
    const Field *field = &g_array_index(keys, Field, key);
    const FieldInput input = histogram_field_input(histogram, tally, tally->place,
                                                   tally_target(histogram->profile, tally));
    const Mean each = field->measure(field, &input);
    for (Row *row = own; row; row = row->parent) {
        row->means = row->means ?: arena_new(&histogram->arena, Mean, keys->len);
        row->means[key].sum += each.sum * (double)tally->samples;
        row->means[key].count += each.count * (double)tally->samples;
    }
}

/* Makes each row's Mean its average, out of the sum of all the rows' averages. */
static void find_shares(const GPtrArray *rows, u32 key)
{
    double whole = 0;
    FOR_EACH_POINTER(Row, row, rows)
        whole += isnan(row_average(row, key)) ? 0 : row_average(row, key);
    FOR_EACH_POINTER(Row, row, rows) {
        if (row->means)
            row->means[key] = (Mean){.sum = row_average(row, key), .count = whole};
        if (row->children)
            find_shares(row->children, key);
    }
}

static void find_mean(Histogram *histogram, u32 key)
{
    const GPtrArray *tallies = histogram->profile->tallies_by_stack;
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *tally = tallies->pdata[i];
        if (histogram->tallies[i].own && !histogram->member_of[tally->context->event])
            add_tally(histogram, tally, histogram->tallies[i].own, key);
    }
    if (g_array_index(histogram->query->keys, Field, key).mean_form != MEAN_SHARE)
        return;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        find_shares(table->rows, key);
}

void histogram_find_means(Histogram *histogram)
{
    for (u32 key = 0; key < histogram->query->keys->len; key++)
        if (g_array_index(histogram->query->keys, Field, key).measure)
            find_mean(histogram, key);
}
