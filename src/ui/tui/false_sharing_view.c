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
    char *title;
    GStrv rows; /* the headings first */
    Scroller scroller;
} SharingView;

static View *view_new(const Browser *browser, const SharedLine *line);

static const SharedLine *line_at_cursor(const SharingView *view)
{
    const GArray *lines = view->sharing->lines;
    return view->line
               ?: lines->len ? &g_array_index(lines, SharedLine, view->scroller.cursor)
                             : NULL;
}

static void write_row(const void *context, int index, StyledLine *line)
{
    const SharingView *view = context;
    const SharedLine *shown = view->line ?: &g_array_index(view->sharing->lines, SharedLine, index);
    const Traffic *traffic =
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
    text_add(line.text, view->title);
    screen_draw(browser->screen, area, 0, &line, STYLE_PLAIN, 0);
    line_add(line_restart(&line), view->rows[0] ?: "", STYLE_STRONG);
    screen_draw(browser->screen, area, 1, &line, STYLE_PLAIN, view->scroller.left);
    scroller_draw(&view->scroller, browser->screen, area_below(area, LINES_ABOVE), write_row, view);
}

static CursorItem at_cursor(const View *base, G_GNUC_UNUSED const Browser *browser)
{
    const SharingView *view = (const SharingView *)base;
    const Place *place =
        view->line ? &g_array_index(view->line->sides, SharingSide, view->scroller.cursor).place
                   : NULL;
    return place && sharing_splits_by_code(view->sharing)
               ? (CursorItem){.place = place, .binary = place->location->binary}
               : (CursorItem){0};
}

/* The status line repeats the row's last cells, for which a narrow screen has no room. */
static void describe(const View *base, const Browser *browser, GString *out)
{
    const SharingView *view = (const SharingView *)base;
    const Place *place = at_cursor(base, browser).place;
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

/* The lines come from the whole profile, so no zoom changes them. */
static void update(G_GNUC_UNUSED View *base, G_GNUC_UNUSED Browser *browser)
{
}

static void view_free(View *base)
{
    SharingView *view = (SharingView *)base;
    g_strfreev(view->rows);
    g_free(view->title);
    g_free(view);
}

static void open_line(Browser *browser)
{
    const SharedLine *line = line_at_cursor((SharingView *)browser_view(browser));
    if (line)
        browser_push(browser, view_new(browser, line));
}

static View *view_new(const Browser *browser, const SharedLine *line)
{
    static const Key opening[] = {PRESS_ENTER, 'd', PRESS_NONE},
                     annotating[] = {'a', PRESS_ENTER, PRESS_NONE};
    static const Binding of_lines[] = {
        {opening, "Enter d", "the line's offsets, threads and code", open_line, "details"}, {0}};
    static const Binding of_sides[] = {
        {annotating, "a Enter", "annotate the function", annotate_at_cursor, "annotate"}, {0}};
    static const ViewClass classes[] = {
        {of_lines, false, update, draw, describe, move, at_cursor, view_free},
        {of_sides, false, update, draw, describe, move, at_cursor, view_free}};
    const Sharing *sharing = browser->options.sharing;
    GString *title = g_string_new(NULL);
    if (line)
        sharing_write_verdict(sharing, line, title);
    else
        sharing_write_summary(sharing, title);
    SharingView *view = g_new(SharingView, 1);
    *view =
        (SharingView){.view = {.class = &classes[line != NULL]},
                      .sharing = sharing,
                      .line = line,
                      .title = g_string_free(title, false),
                      .rows = sharing_table_lines(sharing, line, &browser->options.sharing_layout),
                      .scroller = {.count = (int)(line ? line->sides : sharing->lines)->len}};
    return &view->view;
}

View *sharing_view_new(const Browser *browser)
{
    return view_new(browser, NULL);
}
