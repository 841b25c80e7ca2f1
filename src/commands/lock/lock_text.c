#include "commands/lock/lock_text.h"

#include "ui/json_text.h"

enum { COUNT_WIDTH = 10, TIME_WIDTH = 12, NAME_WIDTH = 20 };

static const struct {
    const char *heading, *key;
} figures[LOCK_FIGURES] = {
    {"acquired", "acquired"},        {"contended", "contended"},  {"avg wait", "mean_wait_ns"},
    {"total wait", "total_wait_ns"}, {"max wait", "max_wait_ns"}, {"min wait", "min_wait_ns"},
};

/* What tells one row from another. */
typedef enum { NO_LABEL, TYPE, CALLER, ADDRESS, SYMBOL, TID, COMM, NAME } Label;

static const struct {
    const char *heading;
    int width; /* a negative one is for text that is not padded, but set off by so many spaces */
} labels[] = {
    [TYPE] = {"type", 12},         [CALLER] = {"caller", -2}, [ADDRESS] = {"address", 18},
    [SYMBOL] = {"symbol", -2},     [TID] = {"pid", 12},       [COMM] = {"comm", -2},
    [NAME] = {"Name", NAME_WIDTH},
};

static const Label labels_by_grouping[][4] = {
    [BY_CALLER] = {TYPE, CALLER}, [BY_LOCK] = {ADDRESS, SYMBOL, TYPE}, [BY_WAITER] = {TID, COMM}};

static void write_duration(u64 ns, GString *out)
{
    static const struct {
        double ns;
        const char *name;
    } units[] = {{3600e9, "h "}, {60e9, "m "}, {1e9, "s "}, {1e6, "ms"}, {1e3, "us"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if ((double)ns >= units[i].ns) {
            g_string_append_printf(out, "%.2f %s", (double)ns / units[i].ns, units[i].name);
            return;
        }
    }
    g_string_append_printf(out, "%" PRIu64 " ns", ns);
}

static void write_label(const Contention *contention, const LockRow *row, Label label, GString *out)
{
    if (label == NAME)
        label = contention->options->grouping == BY_WAITER ? COMM : *row->name ? SYMBOL : ADDRESS;
    if (label == CALLER)
        call_site_write(row->depth ? row->stack[0] : NULL, out);
    else if (label == ADDRESS)
        g_string_append_printf(out, "%016" PRIx64, row->address);
    else if (label == TID || (label == COMM && !row->comm))
        g_string_append_printf(out, label == TID ? "%d" : ":%d", row->tid);
    else
        text_add(out, label == TYPE ? row->type : label == SYMBOL ? row->name : row->comm);
}

typedef struct {
    const Contention *contention;
    const LockLayout *layout;
    GString *out, *cell;
    bool is_first_cell;
} Sheet;

static void end_cell(Sheet *sheet, int width)
{
    const char *separator = sheet->layout->separator;
    GString *out = sheet->out;
    if (!sheet->is_first_cell)
        g_string_append_printf(out, "%s ", separator ?: "");
    if (separator)
        g_string_replace(sheet->cell, separator, ".", 0);
    else
        text_repeat(out, ' ', -width);
    text_padded(out, sheet->cell->str, separator ? 0 : MAX(width, 0));
    g_string_truncate(sheet->cell, 0);
    sheet->is_first_cell = false;
}

/* With no row, it is the heading. */
static void add_label(Sheet *sheet, const LockRow *row, Label label)
{
    if (label == TYPE && sheet->contention->options->grouping == BY_LOCK &&
        !sheet->layout->separator) {
        if (row)
            g_string_append_printf(sheet->out, " (%s)", row->type);
        return;
    }
    if (row)
        write_label(sheet->contention, row, label, sheet->cell);
    else
        text_add(sheet->cell, labels[label].heading);
    end_cell(sheet, labels[label].width);
}

static void add_figure(Sheet *sheet, const LockRow *row, LockFigure figure)
{
    const bool is_count = figure <= LOCK_CONTENDED;
    if (!row)
        text_add(sheet->cell, figures[figure].heading);
    else if (is_count || sheet->layout->separator)
        text_unsigned(sheet->cell, row->figures[figure], 0);
    else
        write_duration(row->figures[figure], sheet->cell);
    end_cell(sheet, is_count ? COUNT_WIDTH : TIME_WIDTH);
}

static void write_line(Sheet *sheet, const LockRow *row)
{
    const LockLayout *layout = sheet->layout;
    const ContentionOptions *options = sheet->contention->options;
    sheet->is_first_cell = true;
    text_add(sheet->out, !row && layout->separator ? "# output: " : "");
    if (layout->is_report)
        add_label(sheet, row, NAME);
    for (unsigned i = 0; i < layout->figures.count; i++)
        add_figure(sheet, row, layout->figures.keys[i]);
    for (const Label *label = labels_by_grouping[options->grouping]; !layout->is_report && *label;
         label++)
        add_label(sheet, row, *label);
    for (u32 i = 0; row && options->most_frames && i < row->depth; i++) {
        g_string_append_printf(sheet->out,
                               !layout->separator ? "\n\t\t\t"
                               : i                ? ":"
                                                  : "%s ",
                               layout->separator);
        if (!layout->separator)
            g_string_append_printf(sheet->out, "0x%" PRIx64 "  ", row->stack[i]->address);
        call_site_write(row->stack[i], sheet->out);
    }
    text_add(sheet->out, row || layout->separator ? "\n" : "\n\n");
}

static json_t *row_json(const Contention *contention, const LockRow *row)
{
    const LockGrouping grouping = contention->options->grouping;
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *object;
    if (grouping == BY_WAITER) {
        object = json_pack("{si ss?}", "tid", row->tid, "comm", row->comm);
    } else if (grouping == BY_CALLER) {
        json_t *stack = json_array();
        for (u32 i = 0; i < row->depth; i++) {
            call_site_write(row->stack[i], g_string_truncate(text, 0));
            json_array_append_new(stack, json_string(text->str));
        }
        object = json_pack("{ss so}", "type", row->type, "stack", stack);
    } else {
        g_string_printf(text, "0x%" PRIx64, row->address);
        object = json_pack("{ss? ss? ss}", "address",
                           grouping == BY_LOCK || !*row->name ? text->str : NULL, "name",
                           *row->name ? row->name : NULL, "type", row->type);
    }
    for (LockFigure figure = 0; figure < LOCK_FIGURES; figure++)
        json_object_set_new(object, figures[figure].key, json_count(row->figures[figure]));
    return object;
}

void lock_table_write(const Contention *contention, const LockLayout *layout, GString *out)
{
    const guint count = (guint)MIN(contention->rows->len, layout->most_rows ?: G_MAXUINT);
    if (layout->is_json) {
        json_t *rows = json_array();
        for (guint i = 0; i < count; i++)
            json_array_append_new(rows, row_json(contention, contention->rows->pdata[i]));
        json_text_document(
            out,
            json_pack("{so so so}", "lost_samples",
                      json_count(record_stats_lost(&contention->session->stats)), "untimed_waits",
                      json_count(contention->missing_ends + contention->missing_begins), "rows",
                      rows));
        return;
    }
    g_autoptr(GString) cell = g_string_new(NULL);
    Sheet sheet = {contention, layout, out, cell};
    if (!layout->omits_heading)
        write_line(&sheet, NULL);
    for (guint i = 0; i < count; i++)
        write_line(&sheet, contention->rows->pdata[i]);
}

void lock_list_write(const Contention *contention, GString *out)
{
    const bool is_of_threads = contention->options->grouping == BY_WAITER;
    text_add(out, is_of_threads ? " Thread ID: comm\n" : "Address of instance: name of class\n");
    FOR_EACH_POINTER(LockRow, row, contention->rows) {
        if (is_of_threads)
            g_string_append_printf(out, "%10d: ", row->tid);
        else
            g_string_append_printf(out, " 0x%" PRIx64 ": ", row->address);
        write_label(contention, row, is_of_threads ? COMM : SYMBOL, out);
        text_char(out, '\n');
    }
}
