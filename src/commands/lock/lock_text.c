#include "commands/lock/lock_text.h"

#include "commands/lock/owner_probes.h"
#include "ui/table/printer.h"

/* The ids after the figures are labels, which tell one row from another. */
enum {
    NAME = LOCK_FIGURES,
    TYPE,
    TYPE_IN_BRACKETS,
    CALLER,
    STACK,
    ADDRESS,
    SYMBOL,
    TID,
    COMM,
    OWNER,
    CGROUP
};

#define WIDE_GAP "   "

static const TableColumn columns[] = {
    [LOCK_ACQUIRED] = {"acquired", "acquired", 10},
    [LOCK_CONTENDED] = {"contended", "contended", 10},
    [LOCK_MEAN_WAIT] = {"avg wait", "mean_wait_ns", 12, COLUMN_DURATION},
    [LOCK_TOTAL_WAIT] = {"total wait", "total_wait_ns", 12, COLUMN_DURATION},
    [LOCK_MAX_WAIT] = {"max wait", "max_wait_ns", 12, COLUMN_DURATION},
    [LOCK_MIN_WAIT] = {"min wait", "min_wait_ns", 12, COLUMN_DURATION},
    [NAME] = {"Name", NULL, 20},
    [TYPE] = {"type", "type", 12},
    [TYPE_IN_BRACKETS] = {"", .prefix = "(", .suffix = ")", .is_optional = true},
    [CALLER] = {"caller", .gap = WIDE_GAP},
    [STACK] = {"", "stack", .is_optional = true, .is_verbatim = true},
    [ADDRESS] = {"address", "address", 18},
    [SYMBOL] = {"symbol", "name", .gap = WIDE_GAP},
    [TID] = {"pid", "tid", 12},
    [COMM] = {"comm", "comm", .gap = WIDE_GAP},
    [OWNER] = {"owner", "comm", .gap = WIDE_GAP},
    [CGROUP] = {"cgroup", "cgroup", .gap = WIDE_GAP},
};

static void add_columns(TablePrinter *printer, LockGrouping grouping, const LockLayout *layout,
                        const TableOutput *output)
{
    const bool is_text = output->format == TABLE_TEXT;
    const unsigned lock_labels[] = {ADDRESS, SYMBOL,
                                    is_text && !output->separator ? TYPE_IN_BRACKETS : TYPE, 0};
    const unsigned *labels = grouping == BY_CALLER   ? (const unsigned[]){TYPE, CALLER, STACK, 0}
                             : grouping == BY_WAITER ? (const unsigned[]){TID, COMM, 0}
                             : grouping == BY_OWNER  ? (const unsigned[]){TID, OWNER, 0}
                             : grouping == BY_CGROUP ? (const unsigned[]){CGROUP, 0}
                                                     : lock_labels;
    if (layout->is_report)
        printer_add_column(printer, NAME, &columns[NAME]);
    for (unsigned i = 0; is_text && i < layout->figures.count; i++)
        printer_add_column(printer, layout->figures.keys[i], &columns[layout->figures.keys[i]]);
    for (; *labels && !(is_text && layout->is_report); labels++)
        printer_add_column(printer, *labels, &columns[*labels]);
    if (!is_text)
        printer_add_columns(printer, columns, LOCK_FIGURES);
}

static void write_comm(const LockRow *row, GString *out)
{
    if (row->comm)
        text_add(out, row->comm);
    else
        g_string_append_printf(out, ":%d", row->tid);
}

static void set_text_labels(TablePrinter *printer, const LockRow *row, LockGrouping grouping)
{
    printer_set_text(printer, TYPE_IN_BRACKETS, row->type);
    call_site_write(row->depth ? row->stack[0] : NULL, printer_compose(printer, CALLER));
    g_string_printf(printer_compose(printer, ADDRESS), "%016" PRIx64, row->address);
    printer_set_text(printer, SYMBOL, row->name);
    write_comm(row, printer_compose(printer, COMM));
    if (grouping == BY_WAITER)
        write_comm(row, printer_compose(printer, NAME));
    else if (*row->name)
        printer_set_text(printer, NAME, row->name);
    else
        g_string_printf(printer_compose(printer, NAME), "%016" PRIx64, row->address);
}

static void set_keyed_labels(TablePrinter *printer, const LockRow *row, LockGrouping grouping)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *stack = json_array();
    for (u32 i = 0; i < row->depth; i++) {
        call_site_write(row->stack[i], g_string_truncate(text, 0));
        json_array_append_new(stack, json_string(text->str));
    }
    printer_set_json(printer, STACK, stack);
    if (grouping == BY_LOCK_NAME && *row->name) /* the row may be of several locks */
        printer_set_null(printer, ADDRESS);
    else
        g_string_printf(printer_compose(printer, ADDRESS), "0x%" PRIx64, row->address);
    printer_set_text(printer, SYMBOL, *row->name ? row->name : NULL);
    printer_set_text(printer, COMM, row->comm);
}

/* Separated text has the stack in one last cell, and padded text has a line for each frame. */
static void write_row(TablePrinter *printer, const LockRow *row, const ContentionOptions *options,
                      TableOutput *output)
{
    const bool is_text = output->format == TABLE_TEXT;
    const u32 depth = is_text && options->most_frames ? row->depth : 0;
    for (LockFigure figure = 0; figure < LOCK_FIGURES; figure++)
        printer_set_unsigned(printer, figure, row->figures[figure]);
    printer_set_text(printer, TYPE, row->type);
    const char *unknown = is_text ? "[unknown]" : NULL;
    if (is_text || row->tid != UNKNOWN_OWNER)
        printer_set_signed(printer, TID, row->tid);
    else
        printer_set_null(printer, TID);
    printer_set_text(printer, OWNER, row->comm ?: unknown);
    printer_set_text(printer, CGROUP, row->cgroup_name ?: unknown);
    (is_text ? set_text_labels : set_keyed_labels)(printer, row, options->grouping);
    GString *stack = depth && output->separator ? printer_compose(printer, STACK) : NULL;
    for (u32 i = 0; stack && i < depth; i++)
        call_site_write(row->stack[i], g_string_append(stack, i ? ":" : ""));
    printer_write_row(printer);
    for (u32 i = 0; !stack && i < depth; i++) {
        g_string_append_printf(output->out, "\t\t\t0x%" PRIx64 "  ", row->stack[i]->address);
        call_site_write(row->stack[i], output->out);
        text_char(output->out, '\n');
    }
}

void lock_table_write(const Contention *contention, const LockLayout *layout, TableOutput *output)
{
    const TableStyle style = {.key = "rows",
                              .heading_indent = output->separator ? "# output: " : NULL,
                              .escape = ESCAPE_AS_DOT,
                              .after_separator = " "};
    g_autoptr(TablePrinter) printer = printer_new(output, &style);
    add_columns(printer, contention->options->grouping, layout, output);
    table_output_open_object(output, NULL);
    table_output_members(output,
                         json_pack("{so so}", "lost_samples",
                                   json_count(record_stats_lost(&contention->session->stats)),
                                   "untimed_waits", json_count(contention->untimed)));
    printer_begin(printer);
    if (!layout->omits_heading)
        printer_write_heading(printer);
    if (!layout->omits_heading && !output->separator)
        table_output_text(output, "\n");
    for (guint i = 0; i < MIN(contention->rows->len, layout->most_rows ?: G_MAXUINT); i++)
        write_row(printer, contention->rows->pdata[i], contention->options, output);
    printer_end(printer);
    table_output_close_object(output);
}

void lock_list_write(const Contention *contention, TableOutput *output)
{
    enum { ID, LABEL, COLUMNS };
    static const TableColumn threads[COLUMNS] = {
        [ID] = {"Thread ID", "tid", 10}, [LABEL] = {"comm", "comm"}};
    static const TableColumn locks[COLUMNS] = {
        [ID] = {"Address of instance", "address", .unit = COLUMN_HEX, .prefix = " "},
        [LABEL] = {"name of class", "name"}};
    const bool is_of_threads = contention->options->grouping == BY_WAITER;
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = is_of_threads ? "threads" : "locks", .gap = ": "});
    printer_add_columns(printer, is_of_threads ? threads : locks, COLUMNS);
    table_output_open_object(output, NULL);
    printer_begin(printer);
    printer_write_heading(printer);
    FOR_EACH_POINTER(LockRow, row, contention->rows) {
        printer_set_unsigned(printer, ID, is_of_threads ? (u64)row->tid : row->address);
        if (!is_of_threads)
            printer_set_text(printer, LABEL, *row->name ? row->name : NULL);
        else if (output->format == TABLE_TEXT)
            write_comm(row, printer_compose(printer, LABEL));
        else
            printer_set_text(printer, LABEL, row->comm);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_close_object(output);
}
