#include "output/stat_view.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>

enum { INTERVALS_PER_HEADING = 25 };

#define CLEAR_SCREEN "\033[H\033[2J"

static void write_for_people(const StatView *view, const StatBlock *block, GString *out)
{
    if (block->ledger == view->total) {
        stat_text_write_report(block, view->subject, &view->previous, out);
        return;
    }
    if (view->clears_screen)
        text_add(out, CLEAR_SCREEN);
    if (view->clears_screen || view->interval_count % INTERVALS_PER_HEADING == 0)
        stat_text_write_interval_heading(block, out);
    stat_text_write_rows(block, out);
}

static bool show(const StatView *view, const Ledger *ledger, const char *stamp, GError **error)
{
    g_autoptr(GArray) rows = count_rows(ledger, view->metrics, view->style.hides_zeros);
    StatBlock block = {&view->style, ledger, rows, stamp, .has_spread = view->is_repeated};
    FOR_EACH(Line, line, ledger->lines)
        block.has_cgroups |= line->spec->cgroup != NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (view->style.is_json)
        stat_json_write(&block, text);
    else if (view->style.separator)
        stat_csv_write(&block, text);
    else
        write_for_people(view, &block, text);
    return view->fd < 0 || file_write_all(view->fd, text->str, text->len) ||
           fail(error, "cannot write the counts: %s", g_strerror(errno));
}

static bool show_interval(StatView *view, const CountSet *counts, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_new(&view->ledger, counts);
    g_autoptr(GString) stamp = g_string_new(NULL);
    ledger_add(ledger, counts, view->previous.counts ? &view->previous : NULL);
    text_time(stamp, counts->clock, 0, true);
    bool is_shown = show(view, ledger, stamp->str, error);
    view->interval_count++;
    return is_shown;
}

bool stat_view_add(StatView *view, const CountSet *counts, GError **error)
{
    if (view->by_interval && !show_interval(view, counts, error))
        return false;
    if (counts->is_last) {
        view->total = view->total ?: ledger_new(&view->ledger, counts);
        ledger_add(view->total, counts, NULL);
    }
    g_clear_pointer(&view->previous.counts, g_array_unref);
    view->previous = *counts;
    view->previous.counts = g_array_copy(counts->counts);
    return true;
}

bool stat_view_finish(StatView *view, GError **error)
{
    const char *stamp = view->by_interval && view->style.separator ? "summary" : NULL;
    return !view->total || (view->by_interval && !view->shows_summary) ||
           show(view, view->total, stamp, error);
}

void stat_view_clear(StatView *view)
{
    g_clear_pointer(&view->total, ledger_free);
    g_clear_pointer(&view->previous.counts, g_array_unref);
}
