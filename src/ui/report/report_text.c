#include "ui/report/report_text.h"

#include "base/os/turns.h"
#include "ui/percent_colour.h"
#include "ui/report/columns.h"
#include "ui/report/graph_text.h"
#include "ui/report/report_heading.h"

enum { GAP = 2, LEVEL_INDENT = 3, ROWS_PER_TASK = 256 };

typedef struct {
    const Query *query;
    const TextLayout *layout;
    TableOutput *output;
    CallTrees *trees;
    const HistogramTable *table;
    GArray *columns;
    ShortNames *names;
    const char *level_gap;
    int last_width; /* that the last column's names are shortened to; or 0 */
} TableText;

static TableColumn text_column(const ReportColumn *column, int width)
{
    const RowSum row_sum = column->field->row_sum;
    return (TableColumn){.heading = column->header,
                         .width = row_sum || column->field->is_right_aligned ? width : -width,
                         .unit =
                             row_sum && row_sum_is_share(row_sum) ? COLUMN_PERCENT : COLUMN_PLAIN,
                         .crops = true};
}

/* In a hierarchy, the keys share one column after the sums, and each level is further in. */
static int hierarchy_indent(const TableText *text)
{
    return text->query->options.hierarchy && !text->layout->separator
               ? LEVEL_INDENT * MAX((int)text->query->keys->len - 1, 0)
               : 0;
}

/* One heading stands over a sum's values for all the events of a group. */
static void write_headings(const TableText *text, bool as_rule)
{
    const bool is_hierarchy = text->query->options.hierarchy;
    g_autofree char *levels = columns_level_names(text->query);
    g_autoptr(GString) indent = g_string_new("# ");
    text_repeat(indent, as_rule ? '.' : ' ', hierarchy_indent(text));
    g_autoptr(TablePrinter) printer =
        printer_new(text->output, &(TableStyle){.heading_indent = indent->str,
                                                .gap = as_rule && is_hierarchy ? ".." : "  "});
    FOR_EACH(ReportColumn, column, text->columns) {
        const TableColumn heading = text_column(column, column->width);
        printer_add_column(printer, 0, &heading);
    }
    printer_add_column(printer, 0,
                       &(TableColumn){.heading = is_hierarchy ? levels : NULL,
                                      .width = -(int)strlen(levels),
                                      .gap = "  ",
                                      .is_verbatim = true});
    if (as_rule)
        printer_write_rule(printer, '.');
    else
        printer_write_heading(printer);
}

static int last_name_width(const TableText *text)
{
    int room = text->layout->width - GAP;
    FOR_EACH(ReportColumn, column, text->columns) {
        if (column + 1 == column_end && text->layout->width && !column->field->is_right_aligned &&
            !column->field->row_sum)
            return MAX(MIN(room, column->width), LEAST_NAME_WIDTH);
        room -= column->width + GAP;
    }
    return 0;
}

/* The ids count up from 0. A sum has a column for each of the table's events. */
static TablePrinter *row_printer_new(const TableText *text, TableOutput *output)
{
    TablePrinter *printer = printer_new(output, &(TableStyle){.indent = "  ", .gap = "  "});
    unsigned id = 0;
    FOR_EACH(ReportColumn, column, text->columns) {
        const int count = column->field->row_sum ? (int)text->table->events->len : 1;
        TableColumn part = text_column(column, column->width / count);
        part.crops = !text->last_width || column + 1 != column_end;
        for (int member = 0; member < count; member++, part.gap = "")
            printer_add_column(printer, id++, &part);
    }
    if (text->query->options.hierarchy)
        printer_add_column(
            printer, id,
            &(TableColumn){.heading = "", .gap = text->level_gap, .is_verbatim = true});
    return printer;
}

static void set_values(const TableText *text, const Row *row, TablePrinter *printer)
{
    unsigned id = 0;
    FOR_EACH(ReportColumn, column, text->columns) {
        const RowSum row_sum = column->field->row_sum;
        if (!row_sum && text->last_width && column + 1 == column_end)
            column_write_fitted(text->names, row->cells[column->key], text->last_width,
                                printer_compose(printer, id++));
        else if (!row_sum)
            printer_set_text(printer, id++, row->cells[column->key]);
        for (u32 member = 0; row_sum && member < text->table->events->len; member++, id++) {
            row_sum_set_cell(printer, id, row_sum, text->table, row, member);
            if (text->layout->uses_colour)
                printer_set_colour(
                    printer, id,
                    percent_colour(row_sum_percent(row_sum, text->table, row, member)));
        }
    }
    if (text->query->options.hierarchy)
        printer_set_text(printer, id, row->cells[row->level]);
}

static void write_graph(const TableText *text, const Row *row, const CallNode *root)
{
    const ReportOptions *options = &text->query->options;
    bool starts_with_symbol =
        !options->fields && options->sort && g_str_has_prefix(options->sort, "sym");
    GraphText graph = {
        .query = text->query,
        .total = table_graph_total(text->table, text->query),
        .separator = text->layout->separator ?: ";",
        .implied = starts_with_symbol ? row->input.place->scope.symbol : NULL,
        .terminal = text->output->terminal,
        .out = text->output->out,
    };
    graph_text_write(&graph, root);
}

static void write_rows(const TableText *text, const GPtrArray *rows, guint count,
                       TablePrinter *printer)
{
    for (guint i = 0; i < count; i++) {
        const Row *row = rows->pdata[i];
        if (!text->layout->separator)
            text_repeat(text->output->out, ' ', LEVEL_INDENT * (i64)row->level);
        set_values(text, row, printer);
        if (!printer_write_row(printer))
            return;
        if (row->children)
            write_rows(text, row->children, row->children->len, printer);
        else if (text->trees)
            write_graph(text, row, call_trees_build(text->trees, text->table, rows, i));
    }
}

/* Nearly all rows come after the last that has a graph, and are a line each. Shortening names
 * changes `names`, so those rows do not count as plain. */
static guint first_plain_row(const TableText *text)
{
    const GPtrArray *rows = text->table->rows;
    guint first = rows->len;
    if (text->last_width || text->query->options.hierarchy)
        return first;
    while (first &&
           !(text->trees && call_trees_has(text->trees, text->table, rows->pdata[first - 1])))
        first--;
    return first;
}

typedef struct {
    const TableText *text;
    guint first;
    Turns *turns;
    _Atomic bool is_stopped;
} PlainRows;

static void write_some_rows(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    PlainRows *job = context;
    const TableText *text = job->text;
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.out = out, .separator = text->output->separator};
    g_autoptr(TablePrinter) printer = row_printer_new(text, &output);
    for (size_t i = first; i < end && !job->is_stopped; i++) {
        set_values(text, text->table->rows->pdata[job->first + i], printer);
        printer_write_row(printer);
    }
    turn_wait(job->turns, first / ROWS_PER_TASK);
    text_bytes(text->output->out, out->str, out->len);
    job->is_stopped = !terminal_write_if_full(text->output->terminal, text->output->out);
    turn_end(job->turns, first / ROWS_PER_TASK);
}

static void write_plain_rows(const TableText *text, Pool *pool, guint first)
{
    PlainRows job = {.text = text, .first = first, .turns = turns_new(pool_size(pool))};
    pool_run_ranges(pool, write_some_rows, &job, text->table->rows->len - first, ROWS_PER_TASK);
    turns_free(job.turns);
}

static void write_table(const Histogram *histogram, TableText *text)
{
    const TextLayout *layout = text->layout;
    GString *out = text->output->out;
    g_autoptr(GArray) columns = columns_new(histogram, text->table, layout->widths);
    g_autoptr(ShortNames) names = short_names_new("…");
    text->columns = columns;
    text->names = names;
    if (!layout->is_quiet) {
        table_heading_write(histogram, text->table, out);
        write_headings(text, false);
        write_headings(text, true);
        text_add(out, layout->separator ? "" : "#\n");
    } else if (layout->introduce) {
        layout->introduce(histogram, text->table, out);
    }
    text->last_width = last_name_width(text);
    if (text->last_width)
        columns_add_names(text->query, text->table->rows, names);
    g_autofree char *level_gap = g_strnfill(GAP + (size_t)hierarchy_indent(text), ' ');
    text->level_gap = level_gap;
    GPtrArray *rows = text->table->rows;
    const guint first_plain = first_plain_row(text);
    g_autoptr(TablePrinter) printer = row_printer_new(text, text->output);
    write_rows(text, rows, first_plain, printer);
    write_plain_rows(text, histogram->profile->session->pool, first_plain);
    text_add(out, layout->is_quiet ? "" : "\n\n");
}

void report_write_text(const Histogram *histogram, CallTrees *trees, const TextLayout *layout,
                       Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.out = out, .terminal = terminal, .separator = layout->separator};
    if (!layout->is_quiet)
        report_heading_write(histogram, out);
    TableText text = {
        .query = histogram->query, .layout = layout, .output = &output, .trees = trees};
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        text.table = table;
        write_table(histogram, &text);
    }
    terminal_write(terminal, out);
}
