#include "commands/stat/count_rows.h"

typedef struct {
    const Part *part;
    u32 line;
} ProbeSite;

/* A metric is shown beside the first line of its events that the part has. */
static bool hosts(const Aggregation *aggregation, ProbeSite spot, const ChosenMetric *metric)
{
    for (u32 i = 0; i <= spot.line; i++) {
        const Line *line = &g_array_index(aggregation->lines, Line, i);
        FOR_EACH(u32, origin, metric->origins)
            if (*origin == line->spec->origin &&
                (spot.part->cells[i].is_present || !line->is_supported))
                return i == spot.line;
    }
    return false;
}

static void add_rows(GArray *rows, const Aggregation *aggregation, ProbeSite spot,
                     const GPtrArray *metrics)
{
    const Cell *cell = &spot.part->cells[spot.line];
    const Line *line = &g_array_index(aggregation->lines, Line, spot.line);
    CountRow row = {
        spot.part,
        line,
        cell,
        .value = cell_value(cell) * line->spec->scale,
        .spread = cell->value.mean > 0 ? 100 * average_error(&cell->value) / cell->value.mean : 0,
        .running_share = cell->running < cell->enabled ? 100 * cell->running / cell->enabled : 100,
        .running = (u64)MIN(cell->running / aggregation->duration.count, 0x1p63),
    };
    for (guint i = 0; metrics && i < metrics->len; i++) {
        if (!hosts(aggregation, spot, metrics->pdata[i]))
            continue;
        row.has_figure = true;
        row.figure = figure_for_metric(aggregation, spot.part, metrics->pdata[i]);
        g_array_append_val(rows, row);
        row.is_continued = true;
    }
    if (row.is_continued)
        return;
    row.has_figure = figure_for_line(aggregation, spot.part, spot.line, &row.figure);
    g_array_append_val(rows, row);
}

static double value_at(const ProbeSite *spot)
{
    return spot->part->cells[spot->line].value.mean;
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const ProbeSite *)a)->line, ((const ProbeSite *)b)->line);
}

static int compare_lines_then_values(const void *a, const void *b)
{
    return compare_lines(a, b) ?: COMPARE(value_at(b), value_at(a));
}

GArray *count_rows(const Aggregation *aggregation, const GPtrArray *metrics, bool hides_zeros)
{
    g_autoptr(GPtrArray) parts = aggregation_parts(aggregation);
    g_autoptr(GArray) spots = ARRAY_OF(ProbeSite);
    FOR_EACH_POINTER(Part, part, parts) {
        for (ProbeSite spot = {part, 0}; spot.line < aggregation->lines->len; spot.line++) {
            const bool is_absent = !g_array_index(aggregation->lines, Line, spot.line).is_supported;
            if ((is_absent || part->cells[spot.line].is_present) &&
                (!hides_zeros || value_at(&spot) > 0))
                g_array_append_val(spots, spot);
        }
    }
    /* CPUs and threads are compared within an event. Cores and sockets each have a block. */
    if (aggregation->options.split == SPLIT_CPU || aggregation->options.split == SPLIT_THREAD)
        g_array_sort(spots, aggregation->options.split == SPLIT_CPU ? compare_lines
                                                                    : compare_lines_then_values);
    GArray *rows = ARRAY_OF(CountRow);
    FOR_EACH(ProbeSite, spot, spots)
        add_rows(rows, aggregation, *spot, metrics);
    return rows;
}
