#include "commands/diff/branches/block_spread.h"

#include "base/text.h"

static void find_spreads(Comparison *comparison, const ComparedEvent *compared, size_t recording)
{
    const Histogram *histogram = comparison->histograms[recording];
    const GPtrArray *tallies = histogram->profile->tallies_by_stack;
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *tally = tallies->pdata[i];
        const Row *source = histogram->tallies[i].own;
        if (!source || histogram->table_of[tally->context->event] != compared->tables[recording])
            continue;
        RowValue *own =
            &comparison_row(comparison, compared, recording, &source->input)->of[recording];
        own->spread = own->spread ?: arena_new(&comparison->arena, u64, SPREAD_BUCKETS);
        const double bucket =
            tally->context->branch_cycles / (2 * row_weight_mean(own->weight)) * SPREAD_BUCKETS;
        own->spread[(size_t)MIN(bucket, SPREAD_BUCKETS - 1)] += tally->samples;
    }
}

void block_spreads_find(Comparison *comparison)
{
    FOR_EACH(ComparedEvent, compared, comparison->events)
        for (size_t i = 1; i < comparison->count; i++)
            if (compared->tables[i])
                find_spreads(comparison, compared, i);
}

void block_spread_write(const u64 *spread, GString *out)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const u64 steps = G_N_ELEMENTS(bars) - 1;
    u64 most = 1;
    for (unsigned i = 0; i < SPREAD_BUCKETS; i++)
        most = MAX(most, spread[i]);
    /* Only an empty bucket has the lowest bar. */
    for (unsigned i = 0; i < SPREAD_BUCKETS; i++)
        text_add(out, bars[(spread[i] * steps + most - 1) / most]);
}
