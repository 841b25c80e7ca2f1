#include "ui/tui/browser.h"

#include "kernel/clock.h"
#include "ui/tui/actions.h"
#include "ui/tui/code_view.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/event_loop.h"
#include "ui/tui/false_sharing_view.h"
#include "ui/tui/layout.h"
#include "ui/tui/summary_view.h"
#include "ui/tui/table_view.h"

enum { LABEL_WIDTH = 12, CONTROL_L = 'L' - '@' };

static bool is_live(const Browser *browser)
{
    return browser->options.live && !browser->has_ended;
}

static bool is_recorded(const Browser *browser)
{
    return !browser->options.live;
}

static bool has_events(const Browser *browser)
{
    return browser->shown.histogram->tables->len > 1;
}

static bool can_group(const Browser *browser)
{
    const HistogramTable *table = histogram_view_table(&browser->shown);
    return table && !browser->shown.options.wall && (table->events->len > 1 || has_events(browser));
}

static bool is_hybrid(const Browser *browser)
{
    return histogram_view_is_hybrid(&browser->shown);
}

static bool has_waits(const Browser *browser)
{
    return histogram_view_can_show_wall(&browser->shown);
}

static bool has_idle_threads(const Browser *browser)
{
    GHashTable *idle = browser->shown.profile->idle_threads;
    return browser->shown.options.wall && idle && g_hash_table_size(idle);
}

static bool has_summary(const Browser *browser)
{
    return browser->options.summary;
}

static bool can_show_callers(const Browser *browser)
{
    const View *view = browser->views->pdata[browser->views->len - 1];
    return view->class->at_cursor && browser_has_stacks(browser);
}

static bool has_warnings(const Browser *browser)
{
    return browser->warning_count;
}

static bool is_at_first_view(Browser *browser)
{
    return browser_view(browser) == browser->first_view;
}

/* Quits from the view that the command opened, since the user did not come from the table under it.
 */
static void leave(Browser *browser)
{
    browser->is_over = is_at_first_view(browser);
    browser_pop(browser);
}

/* Going back ends at the summary, or if there is none at the table. */
static void go_back(Browser *browser)
{
    if (has_summary(browser) && is_at_first_view(browser))
        return browser_say(browser, "t opens the table. q quits.");
    if (browser->views->len > 1)
        return browser_pop(browser);
    if (zoom_out(browser))
        return;
    if (has_summary(browser))
        summary_view_open(browser);
    else
        browser_say(browser, "Nothing is zoomed into. q quits.");
}

static void pause_or_resume(Browser *browser)
{
    browser->is_paused = !browser->is_paused;
}

static void toggle_zeroing(Browser *browser)
{
    browser->options.zeroes = !browser->options.zeroes;
}

static void redraw(G_GNUC_UNUSED Browser *browser)
{
    screen_force_redraw();
}

static void show_help(Browser *browser)
{
    g_autoptr(GPtrArray) bindings = browser_bindings(browser);
    g_autoptr(GString) text = g_string_new(NULL);
    text_padded(text, "↑ ↓ ← →", -LABEL_WIDTH);
    text_add(text, "move; also PgUp, PgDn, Space, Home and End\n");
    FOR_EACH_POINTER(Binding, binding, bindings)
        g_string_append_printf(text, "%-*s%s\n", LABEL_WIDTH, binding->label, binding->help);
    dialog_show(browser, "Keys", text->str);
}

static const Binding row_bindings[] = {
    {KEYS('s'), "s", "the summary", summary_view_open, "summary", has_summary, HINT_ALWAYS},
    {KEYS('a'), "a", "annotate the function", annotate_at_cursor, "annotate"},
    {KEYS('/'), "/", "search for functions by name", filter_by_name, "search"},
    {KEYS('t'), "t", "zoom into a thread, or out", zoom_thread, "thread"},
    {KEYS('K'), "K", "hide samples in the kernel, or show them", hide_kernel},
    {KEYS('U'), "U", "hide samples in user code, or show them", hide_user},
    {KEYS('F'), "F", "shares of all samples, or of those zoomed into", toggle_relative},
    {KEYS('w'), "w", "running and waiting together, or apart", toggle_wall, "wall", has_waits},
    {KEYS('I'), "I", "count idle threads, or leave them out", toggle_idle, "idle",
     has_idle_threads},
    {KEYS(PRESS_TAB, PRESS_BACK_TAB), "Tab", "the next event; with Shift, the one before",
     next_event, "event", has_events},
    {KEYS('G'), "G", "events side by side, or apart", toggle_grouping, NULL, can_group},
    {KEYS('M'), "M", "kinds of core together, or apart", toggle_hybrid_merge, "cores", is_hybrid},
    {KEYS('m'), "m", "a menu", offer_menu},
    {KEYS(PRESS_ENTER), "Enter", "the same", offer_menu},
    {0},
};

static const Binding common_bindings[] = {
    {KEYS('u'), "u", "the function's callers and callees", show_callers, "callers",
     can_show_callers, HINT_ALWAYS},
    {KEYS('f'), "f", "pause, or go on", pause_or_resume, "pause", is_live},
    {KEYS('z'), "z", "forget samples at each refresh, or let them fade", toggle_zeroing, NULL,
     is_live},
    {KEYS('W'), "W", "what is missing or cut short, and why", show_warnings, "warnings",
     has_warnings, HINT_ALERT},
    {KEYS('i'), "i", "how and where it was recorded", show_header, NULL, is_recorded},
    {KEYS(CONTROL_L), "Ctrl-L", "draw the screen again", redraw},
    {KEYS(PRESS_ESCAPE), "Esc", "zoom out, or go back", go_back},
    {KEYS('h', '?', PRESS_HELP), "h ? F1", "this help", show_help, "help", NULL, HINT_ALWAYS},
    {KEYS('q'), "q", "go back, or quit", leave, "quit", NULL, HINT_ALWAYS},
    {0},
};

static void handle_key(Browser *browser, Key key)
{
    View *view = browser_view(browser);
    if (view->class->move(view, key))
        return;
    g_autoptr(GPtrArray) bindings = browser_bindings(browser);
    browser->key = key;
    FOR_EACH_POINTER(Binding, binding, bindings)
        for (const Key *bound = binding->keys; *bound; bound++)
            if (*bound == key)
                return binding->act(browser);
    browser_say(browser, "That key does nothing here. h lists those that do.");
}

static void open_first_function(Browser *browser)
{
    const Binary *binary;
    const Symbol *function;
    if (!histogram_view_find_function(&browser->shown, browser->options.first_function, &binary,
                                      &function))
        return;
    browser->options.starts_in_code = false;
    code_view_open(browser, binary, function, NULL);
    browser->first_view = browser->options.live ? NULL : browser_view(browser);
}

static void view_free(View *view)
{
    view->class->clear(view);
    g_free(view);
}

bool browser_run(const BrowserOptions *options, GError **error)
{
    g_autoptr(Screen) screen = screen_open(error);
    if (!screen)
        return false;
    g_autoptr(GString) message = g_string_new(NULL);
    Browser browser = {.options = *options,
                       .screen = screen,
                       .row_bindings = row_bindings,
                       .common_bindings = common_bindings,
                       .area = screen_begin(),
                       .views = POINTERS_FREED_BY(view_free),
                       .message = message,
                       .refresh_at = clock_now(CLOCK_MONOTONIC) + FIRST_REFRESH};
    browser.options.code_style.hides_source = options->annotation->source == CHOICE_NO;
    histogram_view_init(&browser.shown, options->query);
    browser.shown.options.hides_idle &= !options->shows_idle;
    table_view_open(&browser);
    browser.shown.profile = options->profile ?: live_profile_refresh(options->live, false);
    browser_rebuild(&browser);
    if (options->summary)
        summary_view_open(&browser);
    if (options->sharing) {
        sharing_view_open(&browser, NULL);
        browser.first_view = browser_view(&browser);
    }
    while (!browser.is_over) {
        if (browser.options.starts_in_code)
            open_first_function(&browser);
        browser_draw(&browser);
        const Key key = browser_wait_for_key(&browser, browser.is_paused);
        if (key == PRESS_NONE || browser.is_over)
            continue;
        g_string_truncate(message, 0);
        handle_key(&browser, key);
        browser_poll_live(&browser, browser.is_paused);
    }
    g_ptr_array_unref(browser.views);
    histogram_view_clear(&browser.shown);
    return true;
}
