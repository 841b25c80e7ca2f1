#include "ui/tui/layout.h"

#include "ui/report/report_heading.h"
#include "ui/report/sample_rate_text.h"

enum { LINES_ABOVE = 1, LINES_BELOW = 2 };

static void write_zooms(const ReportOptions *options, GString *out)
{
    const Zoom *zoom = &options->zoom;
    if (zoom->comm || zoom->has_tid)
        g_string_append_printf(out, "[thread %s", zoom->comm ?: "");
    if (zoom->has_tid)
        g_string_append_printf(out, ":%d", zoom->tid);
    text_add(out, zoom->comm || zoom->has_tid ? "] " : "");
    if (zoom->binary)
        g_string_append_printf(out, "[in %s] ",
                               (strrchr(zoom->binary, '/') ?: zoom->binary - 1) + 1);
    if (options->symbol_filter)
        g_string_append_printf(out, "[/%s] ", options->symbol_filter);
    text_add(out, zoom->hides_kernel ? "[no kernel] " : "");
    text_add(out, zoom->hides_user ? "[no user] " : "");
}

/* Unusual states come first, since a narrow screen cuts off the end. */
static void write_title(const Browser *browser, GString *out)
{
    const HistogramView *shown = &browser->shown;
    const HistogramTable *table = histogram_view_table(shown);
    text_add(out, browser->has_ended ? "[ended] " : browser->is_paused ? "[paused] " : "");
    text_add(out, browser->options.zeroes ? "[z] " : "");
    write_zooms(&shown->options, out);
    text_add(out, table && table->idle_period ? "[no idle] " : "");
    guint number;
    if (shown->histogram->tables->len > 1 &&
        g_ptr_array_find(shown->histogram->tables, table, &number))
        g_string_append_printf(out, "[%u/%u] ", number + 1, shown->histogram->tables->len);
    if (table)
        table_title_write(&shown->query, table, out);
    else
        text_add(out, "No samples");
    if (browser->options.live && !browser->has_ended)
        sample_rate_write_briefly(live_profile_sample_rate(browser->options.live), out);
}

static int hint_width(const Binding *binding)
{
    return binding->hint ? (int)(strcspn(binding->label, " ") + strlen(binding->hint)) + 3 : 0;
}

static void write_hints(Browser *browser, int width, StyledLine *line)
{
    g_autoptr(GPtrArray) bindings = browser_bindings(browser);
    FOR_EACH_POINTER(Binding, binding, bindings)
        width -= hint_width(binding);
    /* Drop hints from the end until the rest fit, but keep the important ones. */
    for (guint i = bindings->len; width < 0 && i--;) {
        const Binding *binding = bindings->pdata[i];
        if (binding->importance == HINT_IF_ROOM)
            width += hint_width(g_ptr_array_steal_index(bindings, i));
    }
    FOR_EACH_POINTER(Binding, binding, bindings) {
        if (!binding->hint)
            continue;
        text_bytes(line->text, binding->label, strcspn(binding->label, " "));
        line_paint(line, binding->importance == HINT_ALERT ? STYLE_HOT : STYLE_STRONG);
        g_string_append_printf(line->text, " %s  ", binding->hint);
        line_paint(line, binding->importance == HINT_ALERT ? STYLE_HOT : STYLE_PLAIN);
    }
}

Area browser_draw(Browser *browser)
{
    Screen *screen = browser->screen;
    const Area whole = screen_begin();
    browser->area = (Area){.y = LINES_ABOVE,
                           .width = whole.width,
                           .height = MAX(whole.height - LINES_ABOVE - LINES_BELOW, 0)};
    View *view = browser_view(browser);
    view->class->draw(view, browser, browser->area);

    g_auto(StyledLine) line = line_make();
    if (view->class->write_title)
        view->class->write_title(view, browser, line.text);
    else
        write_title(browser, line.text);
    screen_draw(screen, whole, 0, &line, STYLE_BAR, 0);
    line_add(line_restart(&line), browser->message->str, STYLE_PLAIN);
    if (!browser->message->len && browser->options.starts_in_code)
        text_add(line.text, WAITING_FOR_CODE);
    else if (!browser->message->len)
        view->class->describe(view, browser, line.text);
    screen_draw(screen, whole, whole.height - 2, &line, STYLE_BAR, 0);
    write_hints(browser, whole.width, line_restart(&line));
    screen_draw(screen, whole, whole.height - 1, &line, STYLE_PLAIN, 0);
    return whole;
}
