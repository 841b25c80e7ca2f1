#include "commands/stat/stat_view.h"

#include "base/error.h"
#include "base/file/file.h"
#include "base/text.h"

#include <errno.h>

enum { INTERVALS_PER_HEADING = 25 };

#define CLEAR_SCREEN "\033[H\033[2J"

static void write_block(const StatView *view, const StatBlock *block, GString *out)
{
    const StatStyle *style = &view->style;
    const bool is_text = !style->is_json && !style->separator;
    const bool wants_heading =
        is_text ? view->clears_screen || view->interval_count % INTERVALS_PER_HEADING == 0
                : !view->interval_count;
    if (is_text && block->aggregation == view->total) {
        stat_text_write_report(block, view->subject, &view->previous, out);
        return;
    }
    text_add(out, is_text && view->clears_screen ? CLEAR_SCREEN : "");
    if (style->only_figures) {
        stat_columns_write(block, wants_heading, out);
    } else if (!is_text) {
        (style->is_json ? stat_json_write : stat_csv_write)(block, out);
    } else {
        if (wants_heading)
            stat_text_write_interval_heading(block, out);
        stat_text_write_rows(block, out);
    }
}

static bool show(const StatView *view, const Aggregation *aggregation, const char *stamp,
                 GError **error)
{
    g_autoptr(GArray) rows = count_rows(aggregation, view->metrics, view->style.hides_zeros);
    StatBlock block = {&view->style, aggregation, view->metrics,
                       rows,         stamp,       .has_spread = view->is_repeated};
    FOR_EACH(Line, line, aggregation->lines)
        block.has_cgroups |= line->spec->cgroup != NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    write_block(view, &block, text);
    return view->fd < 0 || file_write_all(view->fd, text->str, text->len) ||
           fail(error, error_kind(errno), "cannot write the counts: %s", g_strerror(errno));
}

static bool show_interval(StatView *view, const CountSet *counts, GError **error)
{
    g_autoptr(Aggregation) aggregation = aggregation_new(&view->aggregation, counts);
    g_autoptr(GString) stamp = g_string_new(NULL);
    aggregation_add(aggregation, counts, view->previous.counts ? &view->previous : NULL);
    text_time(stamp, counts->clock, 0, true);
    bool is_shown = show(view, aggregation, stamp->str, error);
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
    const char *stamp =
        view->by_interval && view->style.separator && !view->style.omits_summary_label ? "summary"
                                                                                       : NULL;
    return !view->total || (view->by_interval && !view->shows_summary) ||
           show(view, view->total, stamp, error);
}

void stat_view_clear(StatView *view)
{
    g_clear_pointer(&view->total, aggregation_free);
    g_clear_pointer(&view->previous.counts, g_array_unref);
}
