#include "commands/stat/stat_view.h"

#include "base/error.h"
#include "base/file/file.h"
#include "commands/stat/stat_text.h"

#include <errno.h>

enum { INTERVALS_PER_HEADING = 25 };

#define CLEAR_SCREEN "\033[H\033[2J"

static void write_block(StatView *view, const StatBlock *block, GString *out)
{
    TableOutput output = {.format = view->style.format,
                          .out = out,
                          .separator = view->style.separator,
                          .json_style = JSON_STYLE_LINES,
                          .has_csv_heading = view->has_csv_heading};
    if (output.format || output.separator) {
        stat_table_write(block, !view->interval_count, &output);
    } else if (block->aggregation == view->total) {
        stat_text_write_report(block, view->subject, &view->previous, &output);
    } else {
        text_add(out, view->clears_screen ? CLEAR_SCREEN : "");
        stat_table_write(block,
                         view->clears_screen || view->interval_count % INTERVALS_PER_HEADING == 0,
                         &output);
    }
    view->has_csv_heading = output.has_csv_heading;
}

/* `block` has its aggregation and its stamp. */
static bool show(StatView *view, StatBlock block, GError **error)
{
    g_autoptr(GArray) rows = count_rows(block.aggregation, view->metrics, view->style.hides_zeros);
    block.style = &view->style;
    block.metrics = view->metrics;
    block.rows = rows;
    block.is_repeated = view->is_repeated;
    FOR_EACH(MergedEvent, merged, block.aggregation->events)
        block.has_cgroups |= merged->spec->cgroup != NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    write_block(view, &block, text);
    return view->fd < 0 || file_write_all(view->fd, text->str, text->len) ||
           fail(error, error_kind(errno), "cannot write the counts: %s", g_strerror(errno));
}

static bool show_interval(StatView *view, const CountSet *counts, GError **error)
{
    g_autoptr(Aggregation) aggregation = aggregation_new(&view->aggregation, counts);
    aggregation_add(aggregation, counts, view->previous.counts ? &view->previous : NULL);
    bool is_shown = show(
        view, (StatBlock){.aggregation = aggregation, .stamp = STAMP_TIME, .time = counts->clock},
        error);
    view->interval_count++;
    return is_shown;
}

bool stat_view_add(StatView *view, const CountSet *counts, GError **error)
{
    if (view->by_interval && !show_interval(view, counts, error))
        return false;
    if (counts->is_last) {
        view->total = view->total ?: aggregation_new(&view->aggregation, counts);
        aggregation_add(view->total, counts, NULL);
    }
    g_clear_pointer(&view->previous.counts, g_array_unref);
    view->previous = *counts;
    view->previous.counts = g_array_copy(counts->counts);
    return true;
}

bool stat_view_finish(StatView *view, GError **error)
{
    /* CSV keeps the column even without the label, since all its rows have the same columns. */
    const bool has_stamp =
        view->by_interval && (view->style.format == TABLE_CSV ||
                              (view->style.separator && !view->style.omits_summary_label));
    return !view->total || (view->by_interval && !view->shows_summary) ||
           show(view,
                (StatBlock){.aggregation = view->total,
                            .stamp = has_stamp ? STAMP_SUMMARY : STAMP_NONE},
                error);
}

void stat_view_clear(StatView *view)
{
    g_clear_pointer(&view->total, aggregation_free);
    g_clear_pointer(&view->previous.counts, g_array_unref);
}
