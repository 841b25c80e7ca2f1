#include "ui/tui/callers/callers_view.h"

#include "ui/tui/callers/call_table.h"
#include "ui/tui/code_view.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/scroller.h"

/* The function, the lists' headings, and a space between the lists. */
enum { LINES_OF_HEADINGS = 4 };

typedef enum { CALLERS, CALLEES, SIDES } Side;

typedef struct CallersView CallersView;

typedef struct {
    const CallersView *view;
    const GArray *calls; /* NULL if there are no samples */
    Scroller scroller;
    GString *chosen; /* the identity of the call that the user has moved to, if any */
} CallPane;

struct CallersView {
    View view;
    GString *key;         /* of the function, whose name it starts with */
    FunctionCalls *calls; /* NULL if there is no table */
    CallTable rows;
    CallPane panes[SIDES];
    Side side; /* that has the cursor */
    char *search_text;
};

static CallersView *current_view(Browser *browser)
{
    return (CallersView *)browser_view(browser);
}

static const FunctionCall *call_at(const CallPane *pane, int index)
{
    return index < pane->scroller.count ? &g_array_index(pane->calls, FunctionCall, index) : NULL;
}

static const FunctionCall *call_at_cursor(const CallersView *view)
{
    const CallPane *pane = &view->panes[view->side];
    return call_at(pane, pane->scroller.cursor);
}

/* Text that stands for the same call in a later profile. */
static GString *write_identity(const FunctionCall *call, GString *out)
{
    g_string_printf(out, "%s %u", call_name(call), call->line);
    return out;
}

static void place_cursor(CallPane *pane, int index)
{
    scroller_jump(&pane->scroller, index);
    if (call_at(pane, index))
        write_identity(call_at(pane, index), pane->chosen);
}

static void update_pane(CallersView *view, CallPane *pane, const GArray *calls)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    pane->calls = calls;
    pane->scroller.count = calls ? (int)calls->len : 0;
    pane->scroller.cursor = 0;
    for (int index = pane->scroller.count; index--;) {
        short_names_add(view->rows.names, call_name(call_at(pane, index)));
        if (g_string_equal(write_identity(call_at(pane, index), identity), pane->chosen))
            pane->scroller.cursor = index;
    }
}

static void update(View *base, Browser *browser)
{
    CallersView *view = (CallersView *)base;
    g_clear_pointer(&view->calls, function_calls_free);
    g_clear_pointer(&view->rows.names, short_names_free);
    view->calls = histogram_view_calls(&browser->shown, bytes_of(view->key->str, view->key->len));
    view->rows = (CallTable){.calls = view->calls,
                             .table = histogram_view_table(&browser->shown),
                             .names = short_names_new("…"),
                             .shows_waits = browser->shown.options.wall};
    update_pane(view, &view->panes[CALLERS], view->calls ? view->calls->callers : NULL);
    update_pane(view, &view->panes[CALLEES], view->calls ? view->calls->callees : NULL);
}

static void write_row(const void *context, int index, StyledLine *line)
{
    const CallPane *pane = context;
    call_table_write_row(&pane->view->rows, call_at(pane, index), line);
    line_mark_matches(line, pane->view->search_text);
}

static void draw_pane(CallersView *view, Side side, Screen *screen, Area area)
{
    CallPane *pane = &view->panes[side];
    g_auto(StyledLine) line = line_make();
    g_autoptr(GString) name = g_string_new(side == CALLERS ? "Callers" : "Callees");
    if (pane->scroller.count >= area.height)
        g_string_append_printf(name, " (%d)", pane->scroller.count);
    call_table_write_headings(&view->rows, name->str, &line);
    screen_draw(screen, area, 0, &line, STYLE_PLAIN, 0);
    pane->scroller.is_passive = side != view->side;
    scroller_draw(&pane->scroller, screen, area_below(area, 1), write_row, pane);
}

/* Each list has half the rows, and those that the other does not need. */
static void draw(View *base, Browser *browser, Area area)
{
    CallersView *view = (CallersView *)base;
    g_auto(StyledLine) title = line_make();
    call_table_write_title(&view->rows, view->key->str, area.width, &title);
    screen_draw(browser->screen, area, 0, &title, STYLE_PLAIN, 0);
    if (!call_at_cursor(view))
        return;
    call_table_fit(&view->rows, area.width);
    const int rows = MAX(area.height - LINES_OF_HEADINGS, 0);
    Area callers = area_below(area, 1);
    callers.height =
        MIN(callers.height, 1 + MIN(view->panes[CALLERS].scroller.count,
                                    MAX(rows / 2, rows - view->panes[CALLEES].scroller.count)));
    draw_pane(view, CALLERS, browser->screen, callers);
    draw_pane(view, CALLEES, browser->screen, area_below(area, callers.height + 2));
}

static CursorItem at_cursor(const View *base)
{
    const CallersView *view = (const CallersView *)base;
    const FunctionCall *call = call_at_cursor(view);
    return (CursorItem){.place = !call         ? NULL
                                 : call->other ? call->other->place
                                               : view->calls->place};
}

static void describe(const View *base, const Browser *browser, GString *out)
{
    const CallersView *view = (const CallersView *)base;
    const FunctionCall *call = call_at_cursor(view);
    if (!call)
        return;
    describe_lead_event(browser, out);
    text_percent(out, percent_of(call->weight.period, view->rows.table->totals[0]), 0);
    g_string_append_printf(out, " of all, %" PRIu64 " sample%s: ", call->weight.samples,
                           plural(call->weight.samples));
    const Place *place = at_cursor(base).place;
    if (call->kind != CALL_UNKNOWN && place->scope.symbol)
        describe_function(place, browser->area.width, out);
    else
        text_add(out, call_name(call));
}

/* The cursor passes from the end of the callers to the start of the callees. */
static bool move(View *base, Key key)
{
    CallersView *view = (CallersView *)base;
    CallPane *pane = &view->panes[view->side];
    const Scroller *scroller = &pane->scroller;
    if (key == PRESS_LEFT || key == PRESS_RIGHT) {
        view->side = key == PRESS_LEFT ? CALLERS : CALLEES;
    } else if (view->side == CALLERS && key == PRESS_DOWN &&
               scroller->cursor + 1 >= scroller->count) {
        place_cursor(&view->panes[view->side = CALLEES], 0);
    } else if (view->side == CALLEES && key == PRESS_UP && !scroller->cursor) {
        pane = &view->panes[view->side = CALLERS];
        place_cursor(pane, MAX(pane->scroller.count - 1, 0));
    } else {
        pane->scroller.is_passive = false;
        if (!scroller_take_key(&pane->scroller, key))
            return false;
        place_cursor(pane, scroller->cursor);
    }
    return true;
}

static void annotate_call(Browser *browser)
{
    const CallersView *view = current_view(browser);
    const FunctionCall *call = call_at_cursor(view);
    const Place *site = call ? call->site : NULL;
    if (site && location_function(site->location))
        code_view_open_at(browser, site->location);
    else
        browser_say(browser, "This is not in a function with a name.");
}

static void push_view(Browser *browser, const Place *place, Side side);

/* The cursor stays on its side, so that Enter after Enter follows the hottest path. */
static void follow_call(Browser *browser)
{
    const CallersView *view = current_view(browser);
    const FunctionCall *call = call_at_cursor(view);
    if (call && call->other)
        push_view(browser, call->other->place, view->side);
    else if (call && call->kind == CALL_OWN_CODE)
        annotate_call(browser);
    else
        browser_say(browser, "The stacks go no further.");
}

static void find_next(Browser *browser)
{
    CallersView *view = current_view(browser);
    const int callers = view->panes[CALLERS].scroller.count;
    const int count = callers + view->panes[CALLEES].scroller.count;
    const int from =
        view->panes[view->side].scroller.cursor + (view->side == CALLEES ? callers : 0);
    for (int step = 1; view->search_text && step <= count; step++) {
        const int at = (from + step) % count;
        const Side side = at < callers ? CALLERS : CALLEES;
        const int index = side == CALLERS ? at : at - callers;
        if (strstr(call_name(call_at(&view->panes[side], index)), view->search_text))
            return place_cursor(&view->panes[view->side = side], index);
    }
    browser_say(browser, "No caller or callee matches.");
}

static void search(Browser *browser)
{
    CallersView *view = current_view(browser);
    if (dialog_ask_search(browser, &view->search_text))
        find_next(browser);
}

static const Binding bindings[] = {
    {KEYS(PRESS_ENTER), "Enter", "go on to the caller or callee", follow_call, "follow"},
    {KEYS('u'), "u", "the same", follow_call},
    {KEYS(PRESS_ESCAPE), "Esc", "go back", browser_pop, "back"},
    {KEYS('a'), "a", "annotate, at the call", annotate_call, "annotate"},
    {KEYS('/'), "/", "search", search},
    {KEYS('n'), "n", "the next match", find_next},
    {0},
};

static void clear(View *base)
{
    CallersView *view = (CallersView *)base;
    g_clear_pointer(&view->calls, function_calls_free);
    short_names_free(view->rows.names);
    g_string_free(view->key, true);
    for (Side side = 0; side < SIDES; side++)
        g_string_free(view->panes[side].chosen, true);
    g_free(view->search_text);
}

static void push_view(Browser *browser, const Place *place, Side side)
{
    static const ViewClass class = {.is_of_rows = true,
                                    .update = update,
                                    .draw = draw,
                                    .describe = describe,
                                    .move = move,
                                    .at_cursor = at_cursor,
                                    .clear = clear};
    CallersView *view = g_new(CallersView, 1);
    *view = (CallersView){
        .view = {.class = &class, .bindings = bindings, .generation = browser->generation},
        .key = g_string_new(NULL),
        .side = side};
    for (Side each = 0; each < SIDES; each++)
        view->panes[each] = (CallPane){.view = view, .chosen = g_string_new(NULL)};
    stack_tree_write_key((TreeShape){0}, place, view->key);
    update(&view->view, browser);
    screen_force_redraw(); /* a download may have shown its progress */
    browser_push(browser, &view->view);
}

void callers_view_open(Browser *browser, const Place *place)
{
    push_view(browser, place, CALLERS);
}
