#include "ui/tui/actions.h"

#include "base/quantity.h"
#include "fields/place_text.h"
#include "ui/recording/header_text.h"
#include "ui/report/columns.h"
#include "ui/tui/callers/callers_view.h"
#include "ui/tui/code_view.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/single_samples.h"

enum { LONGEST_MENU_NAME = 60, MOST_MENU_ITEMS = 7 };

static CursorItem at_cursor(Browser *browser)
{
    const View *view = browser_view(browser);
    return view->class->at_cursor(view);
}

static bool is_zoomed_on_thread(const Zoom *zoom)
{
    return zoom->comm || zoom->has_tid;
}

static void set_thread(Browser *browser, const SampleContext *thread, bool has_tid)
{
    Zoom *zoom = &browser->shown.options.zoom;
    zoom->comm = thread ? histogram_view_copy(&browser->shown, thread->comm) : NULL;
    zoom->has_tid = thread && (has_tid || !thread->comm);
    zoom->tid = thread ? thread->tid : 0;
    browser_rebuild(browser);
}

static void choose_thread(Browser *browser)
{
    g_auto(HistogramView) threads;
    histogram_view_by_thread(&browser->shown, &threads);
    const HistogramTable *table = histogram_view_table(&threads);
    if (!table || !table->rows->len)
        return browser_say(browser, "No thread has samples here.");
    g_autoptr(GPtrArray) choices = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(Row, row, table->rows)
        g_ptr_array_add(choices,
                        g_strdup_printf("%6.2f%%  %s", row_sum_percent(ROW_SUM_SELF, table, row, 0),
                                        row->cells[0]));
    const int choice = dialog_choose(browser, choices);
    if (choice >= 0)
        set_thread(browser, ((Row *)table->rows->pdata[choice])->input.context, false);
}

void zoom_thread(Browser *browser)
{
    const CursorItem at = at_cursor(browser);
    if (is_zoomed_on_thread(&browser->shown.options.zoom))
        set_thread(browser, NULL, false);
    else if (at.thread)
        set_thread(browser, at.thread, at.has_tid);
    else
        choose_thread(browser);
}

static void set_binary(Browser *browser, const Binary *binary)
{
    browser->shown.options.zoom.binary =
        binary ? histogram_view_copy(&browser->shown, binary->long_name) : NULL;
    browser_rebuild(browser);
}

void zoom_binary(Browser *browser)
{
    const Binary *binary = at_cursor(browser).binary;
    if (browser->shown.options.zoom.binary)
        set_binary(browser, NULL);
    else if (binary)
        set_binary(browser, binary);
    else
        browser_say(browser, "This is not of one binary (sort by dso or symbol).");
}

void zoom_kernel(Browser *browser)
{
    const Binary *kernel = histogram_view_kernel(&browser->shown);
    if (!kernel)
        browser_say(browser, "No sample is in the kernel.");
    else if (g_strcmp0(browser->shown.options.zoom.binary, kernel->long_name) == 0)
        set_binary(browser, NULL);
    else
        set_binary(browser, kernel);
}

static void toggle(Browser *browser, bool *option)
{
    *option = !*option;
    browser_rebuild(browser);
}

void hide_kernel(Browser *browser)
{
    toggle(browser, &browser->shown.options.zoom.hides_kernel);
}

void hide_user(Browser *browser)
{
    toggle(browser, &browser->shown.options.zoom.hides_user);
}

void toggle_relative(Browser *browser)
{
    toggle(browser, &browser->shown.options.relative);
    browser_say(browser, browser->shown.options.relative ? "Shares are of what is zoomed into."
                                                         : "Shares are of all samples.");
}

void toggle_wall(Browser *browser)
{
    toggle(browser, &browser->shown.options.wall);
}

void toggle_idle(Browser *browser)
{
    toggle(browser, &browser->shown.options.hides_idle);
    browser_say(browser, browser->shown.options.hides_idle ? "Idle threads are left out."
                                                           : "Idle threads are counted.");
}

void toggle_grouping(Browser *browser)
{
    browser->shown.options.group =
        histogram_view_table(&browser->shown)->events->len > 1 ? CHOICE_NO : CHOICE_YES;
    browser_rebuild(browser);
}

void toggle_hybrid_merge(Browser *browser)
{
    Choice *merges = &browser->shown.options.hybrid_merge;
    *merges = *merges == CHOICE_NO ? CHOICE_YES : CHOICE_NO;
    browser_rebuild(browser);
}

void toggle_graph_order(Browser *browser)
{
    GraphOptions *graph = &browser->shown.options.graph;
    graph->order = graph->order == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
    browser_rebuild(browser);
    browser_say(browser, graph->order == ORDER_CALLER ? "Rows open to what they call."
                                                      : "Rows open to their callers.");
}

void next_event(Browser *browser)
{
    histogram_view_next_table(&browser->shown, browser->key == PRESS_BACK_TAB ? -1 : 1);
    browser_invalidate_views(browser);
}

void sort_by_member(Browser *browser)
{
    const GPtrArray *events = histogram_view_table(&browser->shown)->events;
    const u32 member = MIN(browser->key - '0', events->len - 1);
    browser_say(browser, "Sorted by %s.", ((Event *)events->pdata[member])->name);
    browser->shown.options.sorted_member = member;
    browser_rebuild(browser);
}

void filter_by_name(Browser *browser)
{
    g_autofree char *text = dialog_ask(browser, "Search for: ");
    if (!text)
        return;
    browser->shown.options.symbol_filter =
        *text ? histogram_view_copy(&browser->shown, text) : NULL;
    browser_rebuild(browser);
}

void limit_rows(Browser *browser)
{
    g_autofree char *text = dialog_ask(browser, "Leave out rows under this percentage: ");
    g_autoptr(GError) error = NULL;
    double limit = 0;
    if (text && *text && !percent_parse(text, &limit, &error)) {
        browser_say(browser, "%s.", error->message);
    } else if (text) {
        browser->shown.options.percent_limit = limit;
        browser_rebuild(browser);
    }
}

bool zoom_out(Browser *browser)
{
    ReportOptions *options = &browser->shown.options;
    if (options->symbol_filter)
        options->symbol_filter = NULL;
    else if (options->zoom.binary)
        options->zoom.binary = NULL;
    else if (is_zoomed_on_thread(&options->zoom))
        options->zoom = (Zoom){.hides_kernel = options->zoom.hides_kernel,
                               .hides_user = options->zoom.hides_user};
    else
        return false;
    browser_rebuild(browser);
    return true;
}

void zoom_out_fully(Browser *browser)
{
    ReportOptions *options = &browser->shown.options;
    const Zoom *zoom = &options->zoom;
    if (!options->symbol_filter && !zoom->binary && !is_zoomed_on_thread(zoom) &&
        !zoom->hides_kernel && !zoom->hides_user)
        return;
    options->symbol_filter = NULL;
    options->zoom = (Zoom){0};
    browser_rebuild(browser);
}

void show_table(Browser *browser)
{
    while (browser->views->len > 1)
        browser_pop(browser);
}

void annotate_at_cursor(Browser *browser)
{
    const CursorItem at = at_cursor(browser);
    const Place *place = at.place;
    const Symbol *function = place ? location_function(place->location) : NULL;
    if (function && at.is_line && place->scope.file)
        code_view_open_at_line(browser, place->location->binary, function, place->scope.file,
                               place->scope.line);
    else if (function)
        code_view_open(browser, place->location->binary, function, place);
    else
        browser_say(browser,
                    "This is not a function with a name (sort by symbol, or open the row).");
}

void show_callers(Browser *browser)
{
    const Place *place = at_cursor(browser).place;
    if (place)
        callers_view_open(browser, place);
    else
        browser_say(browser, "No function with samples is under the cursor.");
}

static void show_full_name(Browser *browser)
{
    const Place *place = at_cursor(browser).place;
    g_autofree char *text = g_strdup_printf("%s\n\nin %s", place->scope.symbol->name,
                                            place->location->binary->long_name);
    dialog_show(browser, "Function", text);
}

static void show_samples(Browser *browser)
{
    single_samples_offer(browser, at_cursor(browser).row);
}

typedef struct {
    GPtrArray *labels;
    Action *actions[MOST_MENU_ITEMS];
} Menu;

static void add_menu_item(Menu *menu, const char *verb, const char *name, Action *action)
{
    GString *label = g_string_new(verb);
    short_name_write(name, LONGEST_MENU_NAME, "…", label);
    menu->actions[menu->labels->len] = action;
    g_ptr_array_add(menu->labels, g_string_free(label, false));
}

void offer_menu(Browser *browser)
{
    const CursorItem at = at_cursor(browser);
    const Zoom *zoom = &browser->shown.options.zoom;
    g_autoptr(GPtrArray) labels = POINTERS_FREED_BY(g_free);
    Menu menu = {.labels = labels};
    if (at.place && location_function(at.place->location))
        add_menu_item(&menu, "Annotate ", location_function(at.place->location)->name,
                      annotate_at_cursor);
    if (at.unfold)
        add_menu_item(&menu, at.is_open ? "Collapse" : "Expand", "", at.unfold);
    g_autoptr(GString) thread = g_string_new(at.thread ? "thread " : "a thread…");
    if (at.thread)
        comm_write(at.thread->comm, at.thread->tid, thread);
    if (is_zoomed_on_thread(zoom))
        add_menu_item(&menu, "Zoom out of the thread", "", zoom_thread);
    else
        add_menu_item(&menu, "Zoom into ", thread->str, zoom_thread);
    if (zoom->binary)
        add_menu_item(&menu, "Zoom out of ", zoom->binary, zoom_binary);
    else if (at.binary)
        add_menu_item(&menu, "Zoom into binary ", at.binary->short_name, zoom_binary);
    if (at.place && browser_has_stacks(browser))
        add_menu_item(&menu, "Show callers and callees", "", show_callers);
    if (at.row && browser->options.samples_per_row)
        add_menu_item(&menu, "Show single samples", "", show_samples);
    if (at.place && at.place->scope.symbol)
        add_menu_item(&menu, "Show the whole name", "", show_full_name);
    const int choice = dialog_choose(browser, labels);
    if (choice >= 0)
        menu.actions[choice](browser);
}

void show_header(Browser *browser)
{
    g_autoptr(GString) text = g_string_new(NULL);
    header_text_write(browser_session(browser)->header, false, text);
    dialog_show(browser, "The recording", text->str);
}

void show_warnings(Browser *browser)
{
    g_autoptr(GPtrArray) warnings = browser_warnings(browser);
    g_ptr_array_add(warnings, NULL);
    g_autofree char *text = g_strjoinv("\n\n", (char **)warnings->pdata);
    dialog_show(browser, "Warnings", *text ? text : "There are none.");
}
