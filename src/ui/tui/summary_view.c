#include "ui/tui/summary_view.h"

#include "ui/summary/summary_text.h"
#include "ui/tui/actions.h"
#include "ui/tui/flame_view.h"
#include "ui/tui/scroller.h"

enum { NO_LINE = -1 };

/* It points only into the summary and the profile, which no rebuild frees. */
typedef struct {
    View view;
    const Summary *summary;
    int width; /* that the lines are laid out for */
    GStrv lines;
    GArray *roles; /* PageLine, by line. The cursor stops only at those with a place. */
    /* The text scrolls apart from the cursor, so that the lines far from any row can be read. */
    Scroller scroller;
    int cursor; /* NO_LINE if no row has a place */
} SummaryView;

static SummaryView *current_view(Browser *browser)
{
    return (SummaryView *)browser_view(browser);
}

static PageLine line_at(const SummaryView *view, int line)
{
    return line == NO_LINE ? (PageLine){0} : g_array_index(view->roles, PageLine, line);
}

static const Place *place_at(const SummaryView *view, int line)
{
    return line_at(view, line).place;
}

/* The nearest line with a place, after `from` or with -1 before it; or NO_LINE. */
static int next_row(const SummaryView *view, int from, int step)
{
    for (int line = from + step; line >= 0 && line < view->scroller.count; line += step)
        if (place_at(view, line))
            return line;
    return NO_LINE;
}

/* Puts the cursor on the first row of that place, or else on the first row. */
static void go_to(SummaryView *view, const Place *place)
{
    int line = next_row(view, NO_LINE, 1);
    while (line != NO_LINE && place_at(view, line) != place)
        line = next_row(view, line, 1);
    view->cursor = line != NO_LINE ? line : next_row(view, NO_LINE, 1);
}

static void lay_out(SummaryView *view, const Browser *browser)
{
    const Place *chosen = place_at(view, view->cursor);
    g_autoptr(GString) text = g_string_new(NULL);
    view->width = terminal_width(browser->options.terminal);
    summary_write(view->summary,
                  &(SummaryLayout){.width = view->width,
                                   .source = &browser->options.annotation->search,
                                   .lines = view->roles},
                  &(TableOutput){.out = text});
    g_strfreev(view->lines);
    view->lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    view->scroller.count = (int)g_strv_length(view->lines);
    if (view->cursor >= view->scroller.count || !chosen || place_at(view, view->cursor) != chosen)
        go_to(view, chosen);
}

static void write_line(const void *context, int index, StyledLine *line)
{
    static const Style styles[] = {
        [ROLE_PLAIN] = STYLE_PLAIN, [ROLE_TITLE] = STYLE_STRONG, [ROLE_WARNING] = STYLE_HOT};
    const SummaryView *view = context;
    const bool has_cursor = index == view->cursor;
    text_add(line->text, view->lines[index]);
    if (has_cursor)
        text_repeat(line->text, ' ', view->width - text_width(line->text->str));
    line_paint(line, has_cursor ? STYLE_CURSOR : styles[line_at(view, index).role]);
}

static void draw(View *base, Browser *browser, Area area)
{
    SummaryView *view = (SummaryView *)base;
    if (view->width != terminal_width(browser->options.terminal))
        lay_out(view, browser);
    scroller_draw(&view->scroller, browser->screen, area, write_line, view);
}

static void write_title(const View *base, const Browser *browser, GString *out)
{
    const Scroller *scroller = &((const SummaryView *)base)->scroller;
    const int below = scroller->count - scroller->top - scroller->height;
    if (below > 0)
        g_string_append_printf(out, "[%d more line%s below] ", below, plural(below));
    text_untrusted(g_string_append(out, "Summary of "),
                   reader_path(browser_session(browser)->reader));
}

static CursorItem at_cursor(const View *base)
{
    const SummaryView *view = (const SummaryView *)base;
    const PageLine line = line_at(view, view->cursor);
    return (CursorItem){.place = line.place,
                        .is_line = line.hotspot && line.hotspot->key == BY_LINE};
}

static void describe(const View *base, const Browser *browser, GString *out)
{
    const Place *place = at_cursor(base).place;
    if (place && place->scope.symbol)
        describe_function(place, browser->area.width, out);
    else if (place)
        text_add(out, place->location->binary->long_name);
}

static bool is_in_sight(const SummaryView *view, int line)
{
    return line >= view->scroller.top && line < view->scroller.top + view->scroller.height;
}

/* An arrow goes to the next row if that is in sight, and otherwise scrolls toward it. */
static void move_by_row(SummaryView *view, Key key)
{
    const int row = next_row(view, view->cursor, key == PRESS_UP ? -1 : 1);
    if (!is_in_sight(view, row))
        scroller_take_key(&view->scroller, key);
    if (is_in_sight(view, row))
        view->cursor = row;
}

static bool move(View *base, Key key)
{
    SummaryView *view = (SummaryView *)base;
    const Scroller *scroller = &view->scroller;
    if (key == PRESS_UP || key == PRESS_DOWN) {
        move_by_row(view, key);
        return true;
    }
    if (!scroller_take_key(&view->scroller, key))
        return false;
    const int first = next_row(view, scroller->top - 1, 1);
    const int last = next_row(view, MIN(scroller->top + scroller->height, scroller->count), -1);
    if (key == PRESS_HOME || key == PRESS_PAGE_UP)
        view->cursor = first == NO_LINE ? last : first;
    else if (key != PRESS_LEFT && key != PRESS_RIGHT)
        view->cursor = last == NO_LINE ? first : last;
    return true;
}

/* Has the other views count the kind of time that the row under the cursor counts. */
static void choose_time(Browser *browser)
{
    const SummaryView *view = current_view(browser);
    const Summary *summary = view->summary;
    const Hotspot *row = line_at(view, view->cursor).hotspot;
    const bool wall = summary->has_waits && (!row || row->activity != ACTIVITY_RUNNING);
    ReportOptions *options = &browser->shown.options;
    /* The summary of a part of a recording takes no thread for idle. */
    const bool hides_idle = options->hides_idle && (!wall || summary->idle_threads);
    browser->shown.event = summary->event->index;
    if (wall == options->wall && hides_idle == options->hides_idle)
        return browser_invalidate_views(browser);
    options->wall = wall;
    options->hides_idle = hides_idle;
    browser_rebuild(browser);
}

static void annotate_row(Browser *browser)
{
    const Place *place = at_cursor(browser_view(browser)).place;
    if (!place || !location_function(place->location))
        return browser_say(browser, "No function with a name is under the cursor.");
    choose_time(browser);
    annotate_at_cursor(browser);
}

static void show_callers_of_row(Browser *browser)
{
    choose_time(browser);
    show_callers(browser);
}

static void go_to_table(Browser *browser)
{
    choose_time(browser);
    show_table(browser);
}

static void go_to_flame_graph(Browser *browser)
{
    choose_time(browser);
    flame_view_open(browser);
}

static const Binding bindings[] = {
    {KEYS(PRESS_ENTER), "Enter", "annotate, at the line", annotate_row, "annotate"},
    {KEYS('a'), "a", "the same", annotate_row},
    {KEYS('u'), "u", "the function's callers and callees", show_callers_of_row, "callers",
     browser_has_stacks},
    {KEYS('t'), "t", "the table of all functions; s comes back", go_to_table, "table", NULL,
     HINT_ALWAYS},
    {KEYS('g'), "g", "the flame graph; s comes back", go_to_flame_graph, "flames"},
    {0},
};

static void clear(View *base)
{
    SummaryView *view = (SummaryView *)base;
    g_strfreev(view->lines);
    g_array_unref(view->roles);
}

void summary_view_open(Browser *browser)
{
    static const ViewClass class = {.draw = draw,
                                    .write_title = write_title,
                                    .describe = describe,
                                    .move = move,
                                    .at_cursor = at_cursor,
                                    .clear = clear};
    const Summary *summary = browser->options.summary;
    SummaryView *view = g_new(SummaryView, 1);
    *view = (SummaryView){.view = {.class = &class, .bindings = bindings},
                          .summary = summary,
                          .roles = ARRAY_OF(PageLine),
                          .scroller = {.is_passive = true, .height = browser->area.height},
                          .cursor = NO_LINE};
    lay_out(view, browser);
    go_to(view, summary->largest_cost ? summary->largest_cost->place : NULL);
    show_table(browser);
    zoom_out_fully(browser);
    browser_push(browser, &view->view);
    browser->first_view = &view->view;
}
