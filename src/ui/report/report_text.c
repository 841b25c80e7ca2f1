#include "ui/report/report_text.h"

#include "base/text.h"
#include "ui/percent_colour.h"
#include "ui/report/columns.h"
#include "ui/report/graph_text.h"
#include "ui/report/report_heading.h"

enum { GAP = 2, LEVEL_INDENT = 3 };

typedef struct {
    const Histogram *histogram;
    const Query *query;
    const TextLayout *layout;
    Terminal *terminal;
    GString *out;
    CallTrees *trees;
    const Table *table;
    GArray *columns;
    ShortNames *names;
} Page;

void separated_cell_write(const char *text, const char *separator, GString *out)
{
    text += strspn(text, " ");
    for (const char *found; *separator && (found = strstr(text, separator));
         text = found + strlen(separator)) {
        text_bytes(out, text, (size_t)(found - text));
        for (const char *at = separator; *at; at++)
            g_string_append_printf(out, "\\x%02x", (u8)*at);
    }
    text_add(out, text);
}

static void write_cell(const Page *page, const Column *column, const char *text)
{
    const char *separator = page->layout->separator;
    if (separator) {
        separated_cell_write(text, separator, page->out);
        return;
    }
    const Column *first = &g_array_index(page->columns, Column, 0);
    const bool is_last = column == first + page->columns->len - 1;
    if (is_last && page->layout->width && !column->field->is_right_aligned) {
        int room = page->layout->width - GAP;
        for (const Column *before = first; before < column; before++)
            room -= before->width + GAP;
        column_write_fitted(page->names, text, MAX(MIN(room, column->width), LEAST_NAME_WIDTH),
                            page->out);
        return;
    }
    bool is_too_long =
        strlen(text) > (size_t)column->width && g_utf8_strlen(text, -1) > column->width;
    g_autofree char *cropped = is_too_long ? g_utf8_substring(text, 0, column->width) : NULL;
    int width =
        column->field->metric || column->field->is_right_aligned ? column->width : -column->width;
    text_padded(page->out, cropped ?: text, is_last ? MAX(width, 0) : width);
}

static void write_metric(const Page *page, const Column *column, const Row *row)
{
    const TextLayout *layout = page->layout;
    const guint members = page->table->events->len;
    const int width = layout->separator ? 0 : column->width / (int)members;
    for (guint member = 0; member < members; member++) {
        const double warmth =
            layout->uses_colour ? column_percent(column, page->table, row, member) : 0;
        text_add(page->out, member && layout->separator ? layout->separator : "");
        text_add(page->out, percent_colour(warmth));
        column_write_metric(column, page->table, row, member, width, page->out);
        text_add(page->out, percent_colour_reset(warmth));
    }
}

/* In a hierarchy, the keys share one column after the metrics, and each level is further in. */
static void write_gap_before_level(const Page *page)
{
    if (page->layout->separator)
        text_add(page->out, page->layout->separator);
    else
        text_repeat(page->out, ' ', GAP + LEVEL_INDENT * ((i64)page->query->keys->len - 1));
}

static void write_graph(const Page *page, const Row *row, const CallNode *root)
{
    const ReportOptions *options = &page->query->options;
    bool starts_with_symbol =
        !options->fields && options->sort && g_str_has_prefix(options->sort, "sym");
    GraphPage graph = {
        .query = page->query,
        .total = page->table->totals[0],
        .separator = page->layout->separator ?: ";",
        .implied = starts_with_symbol ? row->subject.place->scope.symbol : NULL,
        .terminal = page->terminal,
        .out = page->out,
    };
    graph_text_write(&graph, root);
}

static void write_rows(const Page *page, const GPtrArray *rows)
{
    const char *separator = page->layout->separator;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        text_repeat(page->out, ' ', separator ? 0 : GAP + LEVEL_INDENT * (i64)row->level);
        const char *between = "";
        FOR_EACH(Column, column, page->columns) {
            text_add(page->out, between);
            between = separator ?: "  ";
            if (column->field->metric)
                write_metric(page, column, row);
            else
                write_cell(page, column, row->cells[column->key]);
        }
        if (page->query->options.hierarchy) {
            write_gap_before_level(page);
            text_add(page->out, row->cells[row->level]);
        }
        text_char(page->out, '\n');
        if (row->children)
            write_rows(page, row->children);
        else if (page->trees)
            write_graph(page, row, call_trees_build(page->trees, page->table, rows, i));
        if (!terminal_write_if_full(page->terminal, page->out))
            return;
    }
}

static void write_column_headers(const Page *page, bool as_dots)
{
    const bool is_hierarchy = page->query->options.hierarchy;
    const char *between = "# ";
    FOR_EACH(Column, column, page->columns) {
        text_add(page->out, between);
        if (*between == '#' && is_hierarchy && !page->layout->separator)
            text_repeat(page->out, as_dots ? '.' : ' ',
                        LEVEL_INDENT * ((i64)page->query->keys->len - 1));
        between = page->layout->separator ?: as_dots && is_hierarchy ? ".." : "  ";
        if (as_dots)
            text_repeat(page->out, '.', column->width);
        else
            write_cell(page, column, column->header);
    }
    if (is_hierarchy) {
        g_autofree char *names = columns_level_names(page->query);
        text_add(page->out, page->layout->separator ?: "  ");
        text_add(page->out, as_dots ? memset(names, '.', strlen(names)) : names);
    }
    text_char(page->out, '\n');
}

static void write_table_heading(const Page *page)
{
    table_heading_write(page->histogram, page->table, page->out);
    write_column_headers(page, false);
    if (!page->layout->separator) {
        write_column_headers(page, true);
        text_add(page->out, "#\n");
    }
}

void report_text_write(const Histogram *histogram, const TextLayout *layout, Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(CallTrees) trees = histogram->query->has_graphs ? call_trees_new(histogram) : NULL;
    if (!layout->is_quiet)
        report_heading_write(histogram, out);
    FOR_EACH_POINTER(Table, table, histogram->tables) {
        g_autoptr(GArray) columns = columns_new(histogram, table, layout->widths);
        g_autoptr(ShortNames) names = short_names_new("…");
        if (layout->width)
            columns_add_names(histogram->query, table->rows, names);
        const Page page = {histogram, histogram->query, layout, terminal, out, trees,
                           table,     columns,          names};
        if (!layout->is_quiet)
            write_table_heading(&page);
        else if (layout->introduce)
            layout->introduce(histogram, table, out);
        write_rows(&page, table->rows);
        text_add(out, layout->is_quiet ? "" : "\n\n");
    }
    terminal_write(terminal, out);
}
