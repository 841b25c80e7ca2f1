#include "commands/stat/count_rows.h"

typedef struct {
    const Aggregate *aggregate;
    u32 index;
} RowPosition;

/* A metric is shown beside the first of its events that the aggregate has. */
static bool shows_metric(const Aggregation *aggregation, RowPosition at, const ChosenMetric *metric)
{
    for (u32 i = 0; i <= at.index; i++) {
        const MergedEvent *merged = &g_array_index(aggregation->events, MergedEvent, i);
        FOR_EACH(u32, origin, metric->origins)
            if (*origin == merged->spec->origin &&
                (at.aggregate->totals[i].is_present || !merged->is_supported))
                return i == at.index;
    }
    return false;
}

static void add_rows(GArray *rows, const Aggregation *aggregation, RowPosition at,
                     const GPtrArray *metrics)
{
    const CountTotal *total = &at.aggregate->totals[at.index];
    const MergedEvent *merged = &g_array_index(aggregation->events, MergedEvent, at.index);
    CountRow row = {
        .aggregate = at.aggregate,
        .merged = merged,
        .total = total,
        .value = total_value(total) * merged->spec->scale,
        .relative_error =
            total->value.mean > 0 ? 100 * average_error(&total->value) / total->value.mean : 0,
        .running_share =
            total->running < total->enabled ? 100 * total->running / total->enabled : 100,
        .running = (u64)MIN(total->running / aggregation->duration.count, 0x1p63),
    };
    for (guint i = 0; metrics && i < metrics->len; i++) {
        if (!shows_metric(aggregation, at, metrics->pdata[i]))
            continue;
        row.has_derived = true;
        row.derived = derived_metric_evaluate(aggregation, at.aggregate, metrics->pdata[i]);
        g_array_append_val(rows, row);
        row.is_continued = true;
    }
    if (row.is_continued)
        return;
    row.has_derived = derived_metric_for_event(aggregation, at.aggregate, at.index, &row.derived);
    g_array_append_val(rows, row);
}

static double value_at(const RowPosition *at)
{
    return at->aggregate->totals[at->index].value.mean;
}

static int compare_events(const void *a, const void *b)
{
    return COMPARE(((const RowPosition *)a)->index, ((const RowPosition *)b)->index);
}

static int compare_events_then_values(const void *a, const void *b)
{
    return compare_events(a, b) ?: COMPARE(value_at(b), value_at(a));
}

GArray *count_rows(const Aggregation *aggregation, const GPtrArray *metrics, bool hides_zeros)
{
    g_autoptr(GPtrArray) aggregates = aggregation_sorted(aggregation);
    g_autoptr(GArray) positions = ARRAY_OF(RowPosition);
    FOR_EACH_POINTER(Aggregate, aggregate, aggregates) {
        for (RowPosition at = {.aggregate = aggregate, .index = 0};
             at.index < aggregation->events->len; at.index++) {
            const bool is_absent =
                !g_array_index(aggregation->events, MergedEvent, at.index).is_supported;
            if ((is_absent || aggregate->totals[at.index].is_present) &&
                (!hides_zeros || value_at(&at) > 0))
                g_array_append_val(positions, at);
        }
    }
    /* CPUs and threads are compared within an event. Cores and sockets each have a block. */
    if (aggregation->options.split == SPLIT_CPU || aggregation->options.split == SPLIT_THREAD)
        g_array_sort(positions, aggregation->options.split == SPLIT_CPU
                                    ? compare_events
                                    : compare_events_then_values);
    GArray *rows = ARRAY_OF(CountRow);
    FOR_EACH(RowPosition, at, positions)
        add_rows(rows, aggregation, *at, metrics);
    return rows;
}
