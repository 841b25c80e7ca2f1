#include "ui/tui/false_sharing_view.h"

#include "fields/place_text.h"
#include "ui/report/false_sharing_table.h"
#include "ui/tui/actions.h"
#include "ui/tui/scroller.h"

enum { LINES_ABOVE = 2 };

typedef struct {
    View view;
    const Sharing *sharing;
    const SharedLine *line; /* whose sides are shown; NULL: all the lines are */
    GStrv rows;             /* the headings first */
    Scroller scroller;
} SharingView;

/* In the view of all the lines. NULL if there are none. */
static const SharedLine *line_at_cursor(const SharingView *view)
{
    const GArray *lines = view->sharing->lines;
    return lines->len ? &g_array_index(lines, SharedLine, view->scroller.cursor) : NULL;
}

static void write_row(const void *context, int index, StyledLine *line)
{
    const SharingView *view = context;
    const SharedLine *shown = view->line ?: &g_array_index(view->sharing->lines, SharedLine, index);
    const AccessCounts *traffic =
        view->line ? &g_array_index(shown->sides, SharingSide, index).traffic : &shown->traffic;
    const char *row = view->rows[index + 1];
    text_bytes(line->text, row, strcspn(row, "%") + 1);
    line_paint(line, style_of_share(percent_of(traffic->weight, view->sharing->whole)));
    text_add(line->text, row + line->text->len);
}

static void draw(View *base, Browser *browser, Area area)
{
    SharingView *view = (SharingView *)base;
    g_auto(StyledLine) line = line_make();
    if (view->line)
        sharing_write_verdict(view->sharing, view->line, line.text);
    else
        sharing_write_summary(view->sharing, line.text);
    screen_draw(browser->screen, area, 0, &line, STYLE_PLAIN, 0);
    line_add(line_restart(&line), view->rows[0] ?: "", STYLE_STRONG);
    screen_draw(browser->screen, area, 1, &line, STYLE_PLAIN, view->scroller.left);
    scroller_draw(&view->scroller, browser->screen, area_below(area, LINES_ABOVE), write_row, view);
}

static CursorItem at_cursor(const View *base)
{
    const SharingView *view = (const SharingView *)base;
    const Place *place =
        view->line ? &g_array_index(view->line->sides, SharingSide, view->scroller.cursor).place
                   : NULL;
    return place && sharing_splits_by_code(view->sharing)
               ? (CursorItem){.place = place, .is_line = true, .binary = place->location->binary}
               : (CursorItem){0};
}

/* The status line repeats the row's last cells, for which a narrow screen has no room. */
static void describe(const View *base, G_GNUC_UNUSED const Browser *browser, GString *out)
{
    const SharingView *view = (const SharingView *)base;
    const Place *place = at_cursor(base).place;
    if (place) {
        place_write_line(place, false, out);
        g_string_append_printf(out, " in %s",
                               place->scope.symbol ? place_function_name(place)
                                                   : place_binary_name(place));
    } else if (!view->line && line_at_cursor(view)) {
        sharing_write_verdict(view->sharing, line_at_cursor(view), out);
    }
}

static bool move(View *base, Key key)
{
    return scroller_take_key(&((SharingView *)base)->scroller, key);
}

static void clear(View *base)
{
    g_strfreev(((SharingView *)base)->rows);
}

static void open_line(Browser *browser)
{
    const SharedLine *line = line_at_cursor((SharingView *)browser_view(browser));
    if (line)
        sharing_view_open(browser, line);
}

static void switch_nodes(Browser *browser)
{
    SharingView *view = (SharingView *)browser_view(browser);
    SharingLayout *layout = &browser->options.sharing_layout;
    layout->nodes = (layout->nodes + 1) % NODE_DETAILS;
    g_strfreev(view->rows);
    view->rows = sharing_table_lines(view->sharing, view->line, layout);
}

static const Binding line_bindings[] = {
    {KEYS(PRESS_ENTER, 'd'), "Enter d", "the line's offsets, threads and code", open_line,
     "details"},
    {0},
};

static const Binding side_bindings[] = {
    {KEYS('a', PRESS_ENTER), "a Enter", "annotate the function", annotate_at_cursor, "annotate"},
    {KEYS('n'), "n", "NUMA nodes alone, with their shares, or with their CPUs", switch_nodes},
    {0},
};

void sharing_view_open(Browser *browser, const SharedLine *line)
{
    /* The lines come from the whole profile, so no zoom calls for an update. */
    static const ViewClass class = {
        .draw = draw, .describe = describe, .move = move, .at_cursor = at_cursor, .clear = clear};
    const Sharing *sharing = browser->options.sharing;
    SharingView *view = g_new(SharingView, 1);
    *view =
        (SharingView){.view = {.class = &class, .bindings = line ? side_bindings : line_bindings},
                      .sharing = sharing,
                      .line = line,
                      .rows = sharing_table_lines(sharing, line, &browser->options.sharing_layout),
                      .scroller = {.count = (int)(line ? line->sides : sharing->lines)->len}};
    browser_push(browser, &view->view);
}
