#include "ui/tui/table_view.h"

#include "ui/report/columns.h"
#include "ui/report/graph_text.h"
#include "ui/tui/actions.h"
#include "ui/tui/flame_view.h"
#include "ui/tui/outline.h"
#include "ui/tui/scroller.h"

enum { INDENT = 2, NARROWEST_CELL = 6, UNLIMITED = G_MAXINT / 2 };

typedef struct {
    View view;
    Outline outline;
    GArray *columns;
    ShortNames *names;
    Scroller scroller;
    u64 cursor_id;   /* 0: the cursor stays on the first line, whatever that becomes */
    int width;       /* of the screen, which lines are shortened to fit */
    int widest_cell; /* the limit for each key column but the last */
    bool hides_headings, shows_binaries;
} TableView;

static TableView *current_view(Browser *browser)
{
    return (TableView *)browser_view(browser);
}

static const Query *query_of(const TableView *view)
{
    return &view->outline.shown->query;
}

static void place_cursor(TableView *view, int index)
{
    const OutlineLine *line = outline_line(&view->outline, index);
    view->scroller.count = (int)view->outline.lines->len;
    view->scroller.cursor = line ? index : 0;
    view->cursor_id = line && (index || query_of(view)->options.symbol_filter) ? line->id : 0;
}

static void write_name(const TableView *view, const char *name, StyledLine *line)
{
    column_write_fitted(view->names, name,
                        MAX(view->width - text_width(line->text->str), LEAST_NAME_WIDTH),
                        line->text);
}

static void write_cell(const TableView *view, const ReportColumn *column, const char *text,
                       StyledLine *line)
{
    const Field *field = column->field;
    const bool is_last =
        column == &g_array_index(view->columns, ReportColumn, view->columns->len - 1);
    if (is_last && !field->row_sum && !field->is_right_aligned)
        return write_name(view, text, line);
    const int width = field->row_sum ? column->width : MIN(column->width, view->widest_cell);
    g_autoptr(GString) fitted = g_string_new(NULL);
    column_write_fitted(view->names, text, width, fitted);
    text_padded(line->text, fitted->str,
                field->row_sum || field->is_right_aligned ? width : -width);
    text_add(line->text, "  ");
}

static void write_fold_sign(const OutlineLine *at, StyledLine *line)
{
    text_repeat(line->text, ' ', (i64)INDENT * at->depth);
    line_add(line, at->is_open ? "- " : at->can_open ? "+ " : "  ", STYLE_PLAIN);
}

static void write_row(const TableView *view, const Row *row, StyledLine *line)
{
    const HistogramTable *table = view->outline.table;
    const guint members = table->events->len;
    FOR_EACH(ReportColumn, column, view->columns) {
        const RowSum row_sum = column->field->row_sum;
        if (!row_sum) {
            write_cell(view, column, row->cells[column->key], line);
            continue;
        }
        line_paint(line, STYLE_PLAIN);
        for (u32 member = 0; member < members; member++) {
            const double percent = row_sum_percent(row_sum, table, row, member);
            if (row_sum_is_share(row_sum))
                text_percent(line->text, percent, column->width / (int)members);
            else
                text_unsigned(line->text, row->counts[member].of[row_sum],
                              column->width / (int)members);
            line_paint(line, style_of_share(percent));
        }
        text_add(line->text, "  ");
    }
    if (query_of(view)->options.hierarchy)
        write_name(view, row->cells[row->level], line);
}

static void write_frame(const TableView *view, const OutlineLine *at, StyledLine *line)
{
    if (at->whole) {
        graph_write_value(&query_of(view)->options.graph, at->node->total, at->whole, line->text);
        line_paint(line, style_of_share(percent_of(at->node->total.period, at->whole)));
        text_char(line->text, ' ');
    }
    g_autoptr(GString) name = g_string_new(NULL);
    call_node_write(at->node, query_of(view), name);
    if (view->shows_binaries)
        g_string_append_printf(name, " %s", place_binary_name(at->node->place));
    write_name(view, name->str, line);
}

static void write_line(const void *context, int index, StyledLine *line)
{
    const TableView *view = context;
    const OutlineLine *at = outline_line(&view->outline, index);
    write_fold_sign(at, line);
    if (at->node)
        write_frame(view, at, line);
    else
        write_row(view, at->row, line);
    line_mark_matches(line, query_of(view)->options.symbol_filter);
}

static void write_headings(const TableView *view, StyledLine *line)
{
    text_add(line->text, "  ");
    FOR_EACH(ReportColumn, column, view->columns)
        write_cell(view, column, column->header, line);
    g_autofree char *levels = columns_level_names(query_of(view));
    text_add(line->text, query_of(view)->options.hierarchy ? levels : "");
    line_paint(line, STYLE_STRONG);
}

static void update(View *base, Browser *browser)
{
    TableView *view = (TableView *)base;
    const HistogramTable *table = histogram_view_table(&browser->shown);
    outline_update(&view->outline, &browser->shown);
    g_array_unref(view->columns);
    view->columns = table ? columns_new(browser->shown.histogram, table, browser->options.widths)
                          : ARRAY_OF(ReportColumn);
    short_names_free(view->names);
    view->names = short_names_new("…");
    if (table)
        columns_add_names(query_of(view), table->rows, view->names);
    place_cursor(view, view->cursor_id ? outline_find(&view->outline, view->cursor_id) : 0);
}

/* The last column, usually the symbol, matters most, so the others are narrowed first. */
static void fit_columns(TableView *view, int width)
{
    view->width = width;
    for (view->widest_cell = MAX(width / 4, LEAST_NAME_WIDTH); view->widest_cell > NARROWEST_CELL;
         view->widest_cell--) {
        int used = 0;
        FOR_EACH(ReportColumn, column, view->columns)
            used += INDENT + MIN(column->width, column->field->row_sum ? UNLIMITED
                                                : column + 1 == column_end
                                                    ? MAX(width / 3, LEAST_NAME_WIDTH)
                                                    : view->widest_cell);
        if (used <= width)
            return;
    }
}

static void draw(View *base, Browser *browser, Area area)
{
    TableView *view = (TableView *)base;
    fit_columns(view, view->scroller.left ? UNLIMITED : area.width);
    g_auto(StyledLine) line = line_make();
    if (!view->hides_headings && view->outline.table) {
        write_headings(view, &line);
        screen_draw(browser->screen, area, 0, &line, STYLE_PLAIN, view->scroller.left);
        area = area_below(area, 1);
    }
    scroller_draw(&view->scroller, browser->screen, area, write_line, view);
}

static bool move(View *base, Key key)
{
    TableView *view = (TableView *)base;
    const bool has_moved = scroller_take_key(&view->scroller, key);
    place_cursor(view, view->scroller.cursor);
    return has_moved;
}

/* A frame that only continues a branch opens and closes with it. */
static void fold(Browser *browser, Fold wanted, bool toggles)
{
    TableView *view = current_view(browser);
    int index = view->scroller.cursor;
    const OutlineLine *line = outline_line(&view->outline, index);
    if (!line)
        return;
    if (!line->can_open || (wanted == FOLD_CLOSED && !line->is_open))
        line = outline_line(&view->outline, index = outline_parent(&view->outline, index));
    if (line->can_open)
        outline_fold(&view->outline, (guint)index, toggles && line->is_open ? FOLD_CLOSED : wanted);
    place_cursor(view, index);
}

static void fold_level(Browser *browser)
{
    fold(browser, FOLD_OPEN, true);
}

static void fold_all_under(Browser *browser)
{
    fold(browser, FOLD_OPEN_ALL, true);
}

static void collapse(Browser *browser)
{
    fold(browser, FOLD_CLOSED, false);
}

static void fold_all(Browser *browser)
{
    TableView *view = current_view(browser);
    int index = view->scroller.cursor;
    while (index && outline_line(&view->outline, index)->depth)
        index--;
    const u64 id = index ? outline_line(&view->outline, index)->id : 0;
    outline_fold_all(&view->outline, browser->key == 'E');
    place_cursor(view, outline_find(&view->outline, id));
}

static CursorItem at_cursor(const View *base)
{
    const TableView *view = (const TableView *)base;
    const OutlineLine *line = outline_line(&view->outline, view->scroller.cursor);
    if (!line)
        return (CursorItem){0};
    const FieldInput *input = &line->row->input;
    const Query *query = query_of(view);
    CursorItem at = {
        .row = line->row, .unfold = line->can_open ? fold_level : NULL, .is_open = line->is_open};
    /* A row stands for many samples, which are alike only in its keys. */
    for (guint i = 0; i < (query->options.hierarchy ? line->row->level + 1 : query->keys->len);
         i++) {
        const Field *key = &g_array_index(query->keys, Field, i);
        const Place *place = field_place(key, input);
        at.thread = key->needs & NEEDS_COMM ? input->context : at.thread;
        at.has_tid |= (key->needs & NEEDS_TID) != 0;
        at.place = at.place ?: key->detail & DETAIL_SYMBOLS ? place : NULL;
        at.is_line |= !line->node && str_equal(key->name, "srcline");
        if (!key->is_of_target &&
            (key->detail & DETAIL_SYMBOLS || g_str_has_prefix(key->name, "dso")))
            at.binary = place->location->binary;
    }
    if (line->node) {
        at.place = line->node->place;
        at.binary = at.place->location->binary;
    }
    return at;
}

static void describe(const View *base, const Browser *browser, GString *out)
{
    const TableView *view = (const TableView *)base;
    const CursorItem at = at_cursor(base);
    const OutlineLine *line = outline_line(&view->outline, view->scroller.cursor);
    if (line && line->node)
        describe_lead_event(browser, out);
    if (at.place && at.place->scope.symbol)
        describe_function(at.place, browser->area.width, out);
    else if (at.binary)
        text_add(out, at.binary->long_name);
    else if (histogram_view_table(&browser->shown) && !view->scroller.count)
        text_add(out, NO_ROWS);
}

static void toggle_headings(Browser *browser)
{
    current_view(browser)->hides_headings ^= true;
}

static void toggle_binaries(Browser *browser)
{
    current_view(browser)->shows_binaries ^= true;
}

static void save(Browser *browser)
{
    TableView *view = current_view(browser);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(StyledLine) line = line_make();
    fit_columns(view, UNLIMITED);
    for (int index = 0; index < view->scroller.count; index++) {
        write_line(view, index, line_restart(&line));
        g_string_append_printf(text, "%s\n", line.text->str);
    }
    browser_save(browser, "perf.hist", "", text);
}

static bool has_graphs(const Browser *browser)
{
    return browser->shown.query.has_graphs;
}

static bool has_folds(const Browser *browser)
{
    return has_graphs(browser) || browser->shown.options.hierarchy;
}

static bool has_group(const Browser *browser)
{
    const HistogramTable *table = histogram_view_table(&browser->shown);
    return table && table->events->len > 1;
}

static const Binding bindings[] = {
    {KEYS('+'), "+", "expand one level, or collapse", fold_level, "expand", has_folds},
    {KEYS('e'), "e", "expand all that is under this, or collapse", fold_all_under, NULL, has_folds},
    {KEYS('c', '-'), "c -", "collapse", collapse, NULL, has_folds},
    {KEYS('E', 'C'), "E C", "expand every row; collapse every row", fold_all, NULL, has_folds},
    {KEYS('v'), "v", "open rows to their callers, or to their callees", toggle_graph_order,
     "invert", has_graphs},
    {KEYS('V'), "V", "show binaries in call graphs, or hide them", toggle_binaries, NULL,
     has_graphs},
    {KEYS('g'), "g", "the flame graph", flame_view_open, "flames"},
    {KEYS('d'), "d", "zoom into the binary, or out", zoom_binary},
    {KEYS('k'), "k", "zoom into the kernel, or out", zoom_kernel},
    {KEYS('L'), "L", "leave out small rows", limit_rows},
    {KEYS('0', '1', '2', '3', '4', '5', '6', '7', '8', '9'), "0-9",
     "sort by that event of the group", sort_by_member, "sort", has_group},
    {KEYS('H'), "H", "hide the columns' headings, or show them", toggle_headings},
    {KEYS('P'), "P", "write these lines to perf.hist.N", save},
    {0},
};

static void clear(View *base)
{
    TableView *view = (TableView *)base;
    outline_clear(&view->outline);
    g_array_unref(view->columns);
    short_names_free(view->names);
}

void table_view_open(Browser *browser)
{
    static const ViewClass class = {.is_of_rows = true,
                                    .update = update,
                                    .draw = draw,
                                    .describe = describe,
                                    .move = move,
                                    .at_cursor = at_cursor,
                                    .clear = clear};
    TableView *view = g_new(TableView, 1);
    *view = (TableView){.view = {.class = &class, .bindings = bindings},
                        .columns = ARRAY_OF(ReportColumn),
                        .names = short_names_new("…")};
    outline_init(&view->outline);
    browser_push(browser, &view->view);
}
