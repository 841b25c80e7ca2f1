#include "commands/diff/diff_table.h"

#include "commands/diff/branches/block_spread.h"
#include "commands/diff/time_changes.h"
#include "profile/waits/idle_threads.h"
#include "ui/report/columns.h"
#include "ui/report/report_heading.h"
#include "ui/table/printer.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 14, FORMULA_WIDTH = 70 };

/* Each recording has these values, in the order of the recordings. The keys' ids come next. */
enum {
    VALUE,
    MARK,
    ERROR,
    SPREAD,
    FORMULA,
    SAMPLES,
    PERIOD,
    IS_SIGNIFICANT,
    CHANGE,
    EXPLAINED,
    INCLUSIVE_PERIOD,
    INCLUSIVE_CHANGE,
    INCLUSIVE_IS_SIGNIFICANT,
    VALUES_PER_RECORDING
};

/* One event's table. */
typedef struct {
    const Comparison *comparison;
    const DiffLayout *layout;
    TableOutput *output;
    TablePrinter *printer;
    const GArray *keys;
    const char *gap; /* before the next column to be added */
} DiffTable;

static unsigned value_id(size_t recording, unsigned value)
{
    return (unsigned)recording * VALUES_PER_RECORDING + value;
}

/* The id after the last key's is that of the event's name. */
static unsigned key_id(const DiffTable *diff, guint key)
{
    return value_id(diff->comparison->count, key);
}

static const char *numbered(const char *name, char infix, size_t number)
{
    g_autofree char *text = g_strdup_printf("%s%c%zu", name, infix, number);
    return g_intern_string(text);
}

static const char *group_name(size_t recording)
{
    return recording ? numbered("recording", '_', recording) : "baseline";
}

static void add_column(DiffTable *diff, unsigned id, TableColumn column)
{
    if (column.heading)
        column.gap = g_steal_pointer(&diff->gap);
    printer_add_column(diff->printer, id, &column);
}

static void add_value_column(DiffTable *diff, size_t recording, unsigned value, TableColumn column)
{
    if (column.heading && diff->comparison->count > 2)
        column.heading = numbered(column.heading, '/', recording);
    column.width = MAX(column.width, text_width(column.heading ?: ""));
    column.group = group_name(recording);
    add_column(diff, value_id(recording, value), column);
}

static bool is_by_time(const DiffTable *diff)
{
    return diff->comparison->options.computation.kind == BY_TIME;
}

static void add_time_columns(DiffTable *diff, size_t i)
{
    add_value_column(diff, i, CHANGE, (TableColumn){.key = i ? "change" : NULL});
    add_value_column(
        diff, i, EXPLAINED,
        (TableColumn){.key = i && i == diff->comparison->options.order ? "explained" : NULL});
    add_value_column(diff, i, INCLUSIVE_PERIOD, (TableColumn){.key = "inclusive_period"});
    add_value_column(diff, i, INCLUSIVE_CHANGE,
                     (TableColumn){.key = i ? "inclusive_change" : NULL});
    add_value_column(diff, i, INCLUSIVE_IS_SIGNIFICANT,
                     (TableColumn){.key = i ? "inclusive_significant" : NULL});
}

static void add_recording_columns(DiffTable *diff, size_t i)
{
    static const TableColumn baseline = {
        .heading = "Baseline", .key = "overhead", .width = SHARE_WIDTH, .unit = COLUMN_PERCENT};
    static const TableColumn computed[] = {
        [BY_DELTA_SIZE] = {"Delta Abs", "delta", SHARE_WIDTH, COLUMN_PERCENT_CHANGE},
        [BY_DELTA] = {"Delta", "delta", SHARE_WIDTH, COLUMN_PERCENT_CHANGE},
        [BY_RATIO] = {"Ratio", "ratio", COUNT_WIDTH},
        [BY_WEIGHTED_DIFFERENCE] = {"Weighted diff", "weighted_diff", COUNT_WIDTH},
        [BY_TIME] = {.key = "delta"},
        [BY_CYCLES] = {"Cycles Diff", "cycles_diff", SHARE_WIDTH},
    };
    const DiffLayout *layout = diff->layout;
    TableColumn value = i ? computed[diff->comparison->options.computation.kind] : baseline;
    value.null_text = i ? "N/A" : NULL;
    add_value_column(diff, i, VALUE, value);
    /* The mark of a significant change takes the first of the two spaces after its value. */
    if (i && !layout->separator) {
        printer_add_column(diff->printer, value_id(i, MARK),
                           &(TableColumn){.heading = "", .width = -1, .gap = ""});
        diff->gap = " ";
    }
    if (i && layout->shows_spread) {
        add_value_column(diff, i, ERROR,
                         (TableColumn){.heading = "stddev",
                                       .key = "stddev",
                                       .width = SHARE_WIDTH,
                                       .unit = COLUMN_PERCENT});
        add_value_column(
            diff, i, SPREAD,
            (TableColumn){.heading = "Hist", .key = "histogram", .width = SPREAD_BUCKETS});
    }
    if (i && layout->shows_formula)
        add_value_column(
            diff, i, FORMULA,
            (TableColumn){.heading = "Formula", .key = "formula", .width = FORMULA_WIDTH});
    add_value_column(diff, i, SAMPLES, (TableColumn){.key = "samples"});
    const char *period = i ? "Period" : "Base period";
    add_value_column(diff, i, PERIOD,
                     (TableColumn){.heading = layout->shows_periods ? period : NULL,
                                   .key = "period",
                                   .width = COUNT_WIDTH});
    add_value_column(diff, i, IS_SIGNIFICANT, (TableColumn){.key = i ? "significant" : NULL});
    if (is_by_time(diff))
        add_time_columns(diff, i);
}

static void add_columns(DiffTable *diff)
{
    const bool is_csv = diff->layout->format == TABLE_CSV;
    add_column(diff, key_id(diff, diff->keys->len), (TableColumn){.key = is_csv ? "event" : NULL});
    for (size_t i = 0; i < diff->comparison->count; i++)
        add_recording_columns(diff, i);
    for (guint i = 0; i < diff->keys->len; i++) {
        const Field *key = &g_array_index(diff->keys, Field, i);
        add_column(diff, key_id(diff, i),
                   (TableColumn){.heading = key->header,
                                 .key = key->name,
                                 .width = -MAX(text_width(key->header), 1),
                                 .group = is_csv ? NULL : "keys"});
    }
    /* A program that splits the columns wants its numbers without marks. */
    for (size_t i = 1; diff->layout->separator && i < diff->comparison->count; i++)
        add_value_column(diff, i, IS_SIGNIFICANT, (TableColumn){.heading = "Significant"});
}

static void write_formula(const Computation *computation, RowWeight before, RowWeight after,
                          GString *out)
{
    const u64 a = before.part.period, b = after.part.period;
    if (computation->kind == BY_RATIO)
        g_string_append_printf(out, "%" PRIu64 " / %" PRIu64, b, a);
    else if (computation->kind == BY_CYCLES)
        g_string_append_printf(out, "(%" PRIu64 " / %" PRIu64 ") - (%" PRIu64 " / %" PRIu64 ")", b,
                               after.part.samples, a, before.part.samples);
    else if (computation->kind == BY_WEIGHTED_DIFFERENCE)
        g_string_append_printf(out, "(%" PRIu64 " * %" PRIi64 ") - (%" PRIu64 " * %" PRIi64 ")", b,
                               computation->factors[1], a, computation->factors[0]);
    else
        g_string_append_printf(
            out, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")", b,
            after.whole.period, a, before.whole.period);
}

static void set_recording(const DiffTable *diff, const ComparedRow *row, size_t i)
{
    TablePrinter *printer = diff->printer;
    const Computation *computation = &diff->comparison->options.computation;
    const RowValue *own = &row->of[i];
    const unsigned id = value_id(i, VALUE);
    if (!i)
        printer_set_real(printer, id, own->place ? own->value : NAN, 2);
    else if (computation->kind <= BY_DELTA || computation->kind >= BY_TIME)
        printer_set_real(printer, id, own->value, 2);
    else if (computation->kind == BY_WEIGHTED_DIFFERENCE && fabs(own->value) < 0x1p63)
        printer_set_signed(printer, id, (i64)own->value);
    else
        printer_set_real(printer, id, own->value, computation->kind == BY_RATIO ? 6 : 0);
    if (own->is_significant && diff->layout->uses_colour && !diff->layout->separator) {
        const bool has_grown = own->value > (computation->kind == BY_RATIO);
        printer_set_colour(printer, id, has_grown ? "\033[31m" : "\033[32m");
    }
    printer_set_text(printer, value_id(i, MARK), own->is_significant ? "*" : "");
    if (own->spread) {
        printer_set_real(printer, value_id(i, ERROR),
                         100 * noise_of_mean(own->weight) / row_weight_mean(own->weight), 2);
        block_spread_write(own->spread, printer_compose(printer, value_id(i, SPREAD)));
    }
    if (printer_shows(printer, value_id(i, FORMULA)))
        write_formula(computation, row->of[0].weight, own->weight,
                      printer_compose(printer, value_id(i, FORMULA)));
    printer_set_unsigned(printer, value_id(i, SAMPLES), own->weight.part.samples);
    printer_set_unsigned(printer, value_id(i, PERIOD), own->weight.part.period);
    printer_set_bool(printer, value_id(i, IS_SIGNIFICANT), own->is_significant);
}

static void set_times(const DiffTable *diff, const ComparedEvent *compared, const ComparedRow *row,
                      size_t i)
{
    TablePrinter *printer = diff->printer;
    const Change *inclusive = &row->of[i].inclusive;
    printer_set_real(printer, value_id(i, CHANGE),
                     compared->tables[i] ? row->of[i].self.percent : NAN, 2);
    printer_set_signed(printer, value_id(i, EXPLAINED),
                       (i64)CLAMP(row->of[i].explained, -0x1p62, 0x1p62));
    if (!compared->tables[i] || !compared->has_stacks) {
        for (unsigned value = INCLUSIVE_PERIOD; value <= INCLUSIVE_IS_SIGNIFICANT; value++)
            printer_set_null(printer, value_id(i, value));
        return;
    }
    printer_set_unsigned(printer, value_id(i, INCLUSIVE_PERIOD), inclusive->amount.weight.period);
    printer_set_real(printer, value_id(i, INCLUSIVE_CHANGE), inclusive->percent, 2);
    printer_set_bool(printer, value_id(i, INCLUSIVE_IS_SIGNIFICANT), inclusive->is_significant);
}

/* CSV and JSON have a key without its padding, and a symbol without its "[.] ". */
static void set_keys(const DiffTable *diff, const ComparedRow *row)
{
    for (guint i = 0; i < diff->keys->len; i++) {
        const Field *key = &g_array_index(diff->keys, Field, i);
        const char *cell = row->cells[i];
        if (diff->layout->format)
            cell += key->number   ? (int)strspn(cell, " ")
                    : key->detail ? column_mode_length(cell)
                                  : 0;
        printer_set_text(diff->printer, key_id(diff, i), cell);
    }
}

static const char *event_name(const DiffTable *diff, const ComparedEvent *compared)
{
    return table_name(diff->comparison->histograms[0], compared->tables[0]);
}

static void write_recordings(const DiffTable *diff, const ComparedEvent *compared)
{
    const Comparison *comparison = diff->comparison;
    GString *out = diff->output->out;
    text_add(out, "# Data files:\n");
    for (size_t i = 0; i < comparison->count; i++) {
        const HistogramTable *table = compared->tables[i];
        g_string_append_printf(out, "#  [%zu] ", i);
        text_untrusted(out, reader_path(comparison->histograms[i]->profile->session->reader));
        g_string_append_printf(out, "%s: %" PRIu64 " samples, event count %" PRIu64,
                               i ? "" : " (Baseline)", table ? table->samples : 0,
                               table ? table->period : 0);
        if (table && !str_equal(table_event(table)->name, table_event(compared->tables[0])->name))
            g_string_append_printf(out, ", of '%s'", table_event(table)->name);
        const double change = compared_event_total_change(compared, i);
        if (change != 0)
            g_string_append_printf(out, " (%+.0f%%)", change);
        text_char(out, '\n');
        if (table && table->idle_period) {
            idle_threads_write(comparison->histograms[i]->profile->idle_threads,
                               g_string_append(out, "#      Left out: "));
            text_add(out, " (--idle shows them)\n");
        }
        if (table)
            table_notes_write(table, "#      ", out);
    }
}

static void write_heading(const DiffTable *diff, const ComparedEvent *compared)
{
    GString *out = diff->output->out;
    const unsigned kind = diff->comparison->options.computation.kind;
    size_t marked = 0;
    FOR_EACH_POINTER(ComparedRow, row, compared->rows)
        for (size_t i = 1; i < diff->comparison->count; i++)
            marked += row->of[i].is_significant;
    g_string_append_printf(out, "# Event '%s'\n#\n", event_name(diff, compared));
    write_recordings(diff, compared);
    if (!marked)
        g_string_append_printf(out, "#\n# No significant change in any row's %s\n#\n",
                               kind <= BY_DELTA    ? "share"
                               : kind == BY_CYCLES ? "cycles"
                                                   : "count");
    else
        g_string_append_printf(out, "#\n# %zu significant change%s (*), beyond sampling noise\n#\n",
                               marked, plural(marked));
    printer_write_heading(diff->printer);
    printer_write_rule(diff->printer, '.');
    text_add(out, diff->layout->separator ? "" : "#\n");
}

static void add_total_changes(const DiffTable *diff, const ComparedEvent *compared, json_t *table)
{
    const double time = time_per_period(diff->comparison, compared);
    json_object_set_new(table, "ns_per_period", time > 0 ? json_real(time) : json_null());
    for (size_t i = 1; i < diff->comparison->count; i++) {
        const Change *total = &compared->totals[i];
        json_object_update_new(json_object_get(table, group_name(i)),
                               json_pack("{so? sb}", "change",
                                         compared->tables[i] ? json_real(total->percent) : NULL,
                                         "significant", total->is_significant));
    }
}

static json_t *wall_members(const WallTimes *times, const HistogramTable *table)
{
    return json_pack("{so so so so}", "elapsed_ns", json_count(change_period(&times->elapsed)),
                     "cpu_ns", json_count(change_period(&times->running)), "runnable_ns",
                     json_count(change_period(&times->runnable)), "idle_ns",
                     json_count(table ? table->idle_period : 0));
}

static json_t *table_members(const DiffTable *diff, const ComparedEvent *compared)
{
    json_t *object = json_pack("{so}", "event", json_untrusted(event_name(diff, compared)));
    for (size_t i = 0; i < diff->comparison->count; i++) {
        const HistogramTable *table = compared->tables[i];
        const Session *session = diff->comparison->histograms[i]->profile->session;
        json_object_set_new(object, group_name(i),
                            json_pack("{so so so}", "path",
                                      json_untrusted(reader_path(session->reader)), "samples",
                                      json_count(table ? table->samples : 0), "period",
                                      json_count(table ? table->period : 0)));
        if (compared->wall)
            json_object_update_new(json_object_get(object, group_name(i)),
                                   wall_members(&compared->wall[i], table));
    }
    if (is_by_time(diff))
        add_total_changes(diff, compared, object);
    return object;
}

static void write_table(DiffTable *diff, const ComparedEvent *compared)
{
    add_columns(diff);
    FOR_EACH_POINTER(ComparedRow, row, compared->rows) {
        set_keys(diff, row);
        printer_measure_row(diff->printer);
    }
    if (!diff->layout->format && !diff->layout->is_quiet)
        write_heading(diff, compared);
    table_output_open_object(diff->output, NULL);
    table_output_members(diff->output, table_members(diff, compared));
    printer_begin(diff->printer);
    FOR_EACH_POINTER(ComparedRow, row, compared->rows) {
        printer_set_text(diff->printer, key_id(diff, diff->keys->len), event_name(diff, compared));
        for (size_t i = 0; i < diff->comparison->count; i++) {
            set_recording(diff, row, i);
            if (is_by_time(diff))
                set_times(diff, compared, row, i);
        }
        set_keys(diff, row);
        printer_write_row(diff->printer);
    }
    printer_end(diff->printer);
    table_output_close_object(diff->output);
}

void diff_table_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal)
{
    static const TableStyle style = {
        .key = "rows", .indent = "  ", .heading_indent = "# ", .gap = "  "};
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {
        .format = layout->format, .out = out, .terminal = terminal, .separator = layout->separator};
    table_output_open_object(&output, NULL);
    table_output_open_array(&output, "tables");
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        g_autoptr(TablePrinter) printer = printer_new(&output, &style);
        write_table(&(DiffTable){.comparison = comparison,
                                 .layout = layout,
                                 .output = &output,
                                 .printer = printer,
                                 .keys = comparison->histograms[0]->query->keys},
                    compared);
        table_output_text(&output, "%s", compared + 1 == compared_end ? "" : "\n");
    }
    table_output_close_array(&output);
    table_output_close_object(&output);
    terminal_write(terminal, out);
}
