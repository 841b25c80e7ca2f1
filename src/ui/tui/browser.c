#include "ui/tui/view.h"

#include "kernel/clock.h"
#include "profile/annotation/hot_functions.h"
#include "ui/report/report_heading.h"
#include "ui/report/sample_rate_text.h"
#include "ui/tui/keys.h"
#include "ui/warnings.h"

/* The first picture of a live profile is not waited for. */
#define FIRST_REFRESH (250 * NS_PER_MS)
enum { LINES_ABOVE = 1, LINES_BELOW = 2 };

static void view_free(View *view)
{
    view->class->free(view);
}

View *browser_view(Browser *browser)
{
    View *view = browser->views->pdata[browser->views->len - 1];
    if (view->generation != browser->generation)
        view->class->update(view, browser);
    view->generation = browser->generation;
    return view;
}

void browser_push(Browser *browser, View *view)
{
    if (view)
        g_ptr_array_add(browser->views, view);
}

void browser_pop(Browser *browser)
{
    browser->first_view = browser->views->len > 2 ? browser->first_view : NULL;
    if (browser->views->len > 1)
        g_ptr_array_remove_index(browser->views, browser->views->len - 1);
    else
        browser->is_over = true;
}

GPtrArray *browser_warnings(const Browser *browser)
{
    const Table *table = histogram_view_table(&browser->shown);
    GPtrArray *warnings = table ? table_notes(table) : POINTERS_FREED_BY(g_free);
    g_ptr_array_extend_and_steal(warnings, warnings_list(browser_session(browser), false));
    return warnings;
}

void browser_renew_views(Browser *browser)
{
    g_autoptr(GPtrArray) warnings = browser_warnings(browser);
    browser->warning_count = warnings->len;
    browser->generation++;
}

void browser_refocus(Browser *browser)
{
    histogram_view_rebuild(&browser->shown);
    browser_renew_views(browser);
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_untrusted(g_string_truncate(browser->message, 0), message);
}

static void write_narrowings(const ReportOptions *options, GString *out)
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

/* What is unusual comes first, since a narrow screen loses the end. */
static void write_title(const Browser *browser, GString *out)
{
    const HistogramView *shown = &browser->shown;
    const Table *table = histogram_view_table(shown);
    text_add(out, browser->has_ended ? "[ended] " : browser->is_paused ? "[paused] " : "");
    text_add(out, browser->options.forgets ? "[z] " : "");
    write_narrowings(&shown->options, out);
    guint number;
    if (shown->histogram->tables->len > 1 &&
        g_ptr_array_find(shown->histogram->tables, table, &number))
        g_string_append_printf(out, "[%u/%u] ", number + 1, shown->histogram->tables->len);
    if (table)
        table_title_write(&shown->query, table, out);
    else
        text_add(out, "No samples");
    if (browser->options.live && !browser->has_ended)
        sample_rate_write_briefly(live_sample_rate(browser->options.live), out);
}

Area browser_draw(Browser *browser)
{
    Screen *screen = browser->screen;
    const Area whole = screen_begin(screen);
    browser->area =
        (Area){0, LINES_ABOVE, whole.width, MAX(whole.height - LINES_ABOVE - LINES_BELOW, 0)};
    View *view = browser_view(browser);
    view->class->draw(view, browser, browser->area);

    g_auto(Line) line = line_make();
    write_title(browser, line.text);
    screen_draw(screen, whole, 0, &line, STYLE_BAR, 0);
    line_add(line_restart(&line), browser->message->str, STYLE_PLAIN);
    if (!browser->message->len && browser->options.starts_in_code)
        text_add(line.text, WAITING_FOR_CODE);
    else if (!browser->message->len)
        view->class->describe(view, browser, line.text);
    screen_draw(screen, whole, whole.height - 2, &line, STYLE_BAR, 0);
    keys_write_hints(browser, whole.width, line_restart(&line));
    screen_draw(screen, whole, whole.height - 1, &line, STYLE_PLAIN, 0);
    return whole;
}

static void open_first_function(Browser *browser)
{
    const HistogramView *shown = &browser->shown;
    FOR_EACH_POINTER(Table, table, shown->histogram->tables) {
        g_autoptr(GPtrArray) functions =
            hot_functions_called(shown->histogram, table, browser->options.first_function);
        if (functions->len) {
            const HotFunction *hottest = functions->pdata[0];
            browser->options.starts_in_code = false;
            browser->shown.event = table_event(table)->index;
            browser_push(browser, code_view_new(browser, hottest->binary, hottest->symbol, NULL));
            browser->first_view = browser->options.live ? NULL : browser_view(browser);
            return;
        }
    }
}

static void turn_to(Browser *browser, const Profile *profile)
{
    browser->shown.profile = profile;
    browser_refocus(browser);
    if (browser->options.starts_in_code)
        open_first_function(browser);
}

/* True if there is a new profile. */
static bool follow(Browser *browser, bool stands_still)
{
    const BrowserOptions *options = &browser->options;
    if (!options->live)
        return false;
    const MeasurementState state =
        stands_still ? live_skip(options->live) : live_catch_up(options->live);
    const u64 now = clock_now(CLOCK_MONOTONIC);
    browser->is_over |= state == MEASUREMENT_INTERRUPTED;
    if (browser->has_ended || browser->is_over)
        return false;
    browser->has_ended = state != MEASUREMENT_GOING;
    if (stands_still || (now < browser->refresh_at && !browser->has_ended))
        return browser->has_ended;
    turn_to(browser, live_refresh(options->live, !options->forgets || browser->has_ended));
    browser->refresh_at =
        now + (histogram_view_table(&browser->shown) ? options->refresh_ns
                                                     : MIN(options->refresh_ns, FIRST_REFRESH));
    return true;
}

/* Returns PRESS_NONE only when the screen is out of date. */
static Key wait_for_key(Browser *browser, bool stands_still)
{
    browser->is_over |= browser->options.terminal && browser->options.terminal->changed_input;
    if (!browser->is_over)
        screen_show(browser->screen);
    while (!browser->is_over) {
        const bool is_live = browser->options.live;
        const Key key = screen_read_key(browser->screen, is_live ? LIVE_POLL_MS : -1);
        browser->is_over |= key == PRESS_HANG_UP;
        if (key != PRESS_TIME_UP)
            return key;
        if (follow(browser, stands_still))
            return PRESS_NONE;
    }
    return PRESS_ESCAPE;
}

Key browser_wait_for_key(Browser *browser)
{
    return wait_for_key(browser, true);
}

bool browser_run(const BrowserOptions *options, GError **error)
{
    g_autoptr(Screen) screen = screen_open(error);
    if (!screen)
        return false;
    g_autoptr(GString) message = g_string_new(NULL);
    Browser browser = {*options,
                       screen,
                       .area = screen_begin(screen),
                       .views = POINTERS_FREED_BY(view_free),
                       .message = message,
                       .refresh_at = clock_now(CLOCK_MONOTONIC) + FIRST_REFRESH};
    browser.options.code_style.hides_source = options->annotation->source == CHOICE_NO;
    histogram_view_init(&browser.shown, options->query);
    browser_push(&browser, table_view_new());
    turn_to(&browser, options->profile ?: live_refresh(options->live, false));
    if (options->sharing) {
        browser_push(&browser, sharing_view_new(&browser));
        browser.first_view = browser_view(&browser);
    }
    while (!browser.is_over) {
        browser_draw(&browser);
        const Key key = wait_for_key(&browser, browser.is_paused);
        if (key == PRESS_NONE || browser.is_over)
            continue;
        g_string_truncate(message, 0);
        keys_act(&browser, key);
        follow(&browser, browser.is_paused);
    }
    g_ptr_array_unref(browser.views);
    histogram_view_clear(&browser.shown);
    return true;
}
