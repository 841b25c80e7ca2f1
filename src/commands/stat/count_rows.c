#include "commands/stat/count_rows.h"

static bool has_row(const CountTotal *total)
{
    return (total->is_present && !total->is_hidden) || !total->merged->is_supported;
}

/* A metric is shown beside the first of its events that the aggregate has. */
static const CountTotal *place_of_metric(const Aggregate *aggregate, const ChosenMetric *metric)
{
    FOR_EACH(CountTotal, total, aggregate->totals)
        FOR_EACH(u32, origin, metric->origins)
            if (*origin == total->merged->spec->origin && has_row(total))
                return total;
    return NULL;
}

static bool is_chosen(const GPtrArray *metrics, const char *name)
{
    FOR_EACH_POINTER(ChosenMetric, metric, metrics)
        if (g_strcmp0(metric->definition->name, name) == 0)
            return true;
    return false;
}

static void add_rows(GArray *rows, const CountTotal *total, const GPtrArray *metrics,
                     bool names_metrics)
{
    const Aggregate *aggregate = total->aggregate;
    CountRow row = {
        .total = total,
        .value = total_value(total) * total->merged->spec->scale,
        .running_share =
            total->running < total->enabled ? 100 * total->running / total->enabled : 100,
        .running = (u64)MIN(total->running / aggregate->aggregation->duration.count, 0x1p63),
    };
    FOR_EACH_POINTER(ChosenMetric, metric, metrics) {
        if (place_of_metric(aggregate, metric) != total)
            continue;
        row.derived = derived_metric_evaluate(aggregate, metric);
        g_array_append_val(rows, row);
        row.is_continued = true;
    }
    if (row.is_continued)
        return;
    row.derived = derived_metric_for_event(total, names_metrics);
    /* The metric is beside another of its events, and its name must have one value. */
    if (is_chosen(metrics, row.derived.name))
        row.derived = (DerivedMetric){0};
    g_array_append_val(rows, row);
}

static int compare_rows(const void *left, const void *right)
{
    const CountTotal *a = ((const CountRow *)left)->total, *b = ((const CountRow *)right)->total;
    const bool by_value = a->aggregate->aggregation->options.split == SPLIT_THREAD;
    return COMPARE(a->merged, b->merged) ?: by_value ? COMPARE(b->value.mean, a->value.mean) : 0;
}

GArray *count_rows(const Aggregation *aggregation, const GPtrArray *metrics, bool hides_zeros,
                   bool names_metrics)
{
    GArray *rows = ARRAY_OF(CountRow);
    FOR_EACH_POINTER(Aggregate, aggregate, aggregation->aggregates)
        FOR_EACH(CountTotal, total, aggregate->totals)
            if (has_row(total) && (!hides_zeros || total->value.mean != 0))
                add_rows(rows, total, metrics, names_metrics);
    /* CPUs and threads are compared within an event. Cores and sockets each have a block. The sort
     * is stable, so a continued row stays in its place. */
    if (aggregation->options.split == SPLIT_CPU || aggregation->options.split == SPLIT_THREAD)
        g_array_sort(rows, compare_rows);
    return rows;
}
