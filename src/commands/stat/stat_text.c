#include "commands/stat/stat_text.h"

#include "ui/table/printer.h"

#include <locale.h>

enum {
    STAMP_WIDTH = 16,
    LABEL_WIDTH = 10,
    DOMAIN_LABEL_WIDTH = 16,
    THREAD_LABEL_WIDTH = 25,
    VALUE_WIDTH = 18,
    LEAST_UNIT_WIDTH = 4,
    LEAST_NAME_WIDTH = 32,
    METRIC_WIDTH = 48,
    LEAST_METRIC_COLUMN_WIDTH = 10,
    PERCENT_PER_MARK = 5,
};

/* With --metric-only, the metrics' ids follow LABEL. */
enum {
    STAMP,
    LABEL,
    CPUS,
    VALUE,
    UNIT,
    EVENT,
    CGROUP,
    METRIC_TEXT,
    VARIANCE,
    RUNTIME,
    RUNNING_SHARE,
    METRIC_VALUE,
    METRIC_UNIT
};

static const char *const split_names[] = {
    [SPLIT_CPU] = "cpu",       [SPLIT_CORE] = "core",       [SPLIT_DIE] = "die",
    [SPLIT_SOCKET] = "socket", [SPLIT_NODE] = "node",       [SPLIT_THREAD] = "thread",
    [SPLIT_CACHE] = "cache",   [SPLIT_CLUSTER] = "cluster", [SPLIT_PORT] = "port",
};

static bool is_padded(const StatBlock *block)
{
    return block->style->format == TABLE_TEXT && !block->style->separator;
}

static TablePrinter *new_table(const StatBlock *block, TableOutput *output)
{
    const bool only_metrics = block->style->only_metrics;
    const Split split = block->aggregation->options.split;
    TablePrinter *printer = printer_new(output, &(TableStyle){.gap = only_metrics ? "  " : " ",
                                                              .trims_lines = !only_metrics,
                                                              .escape = ESCAPE_BY_QUOTES});
    const int width =
        split == SPLIT_CACHE || split == SPLIT_CLUSTER ? DOMAIN_LABEL_WIDTH : LABEL_WIDTH;
    const TableColumn columns[] = {
        [STAMP] = {only_metrics ? "time" : "#           time", "interval", STAMP_WIDTH},
        [LABEL] = {split_names[split], split_names[split],
                   split == SPLIT_THREAD && !only_metrics ? THREAD_LABEL_WIDTH : -width},
    };
    for (unsigned id = block->stamp ? STAMP : LABEL; id <= LABEL; id++)
        printer_add_column(printer, id, &columns[id]);
    return printer;
}

static void set_stamp_and_label(const StatBlock *block, const char *label, TablePrinter *printer)
{
    if (block->stamp == STAMP_TIME)
        printer_set_real(printer, STAMP, (double)block->time / NS_PER_SECOND, 9);
    else if (block->stamp == STAMP_SUMMARY && !block->style->omits_summary_label)
        printer_set_text(printer, STAMP, "summary");
    const bool is_number = block->style->format && block->aggregation->options.split == SPLIT_CPU &&
                           g_str_has_prefix(label, "CPU");
    printer_set_text(printer, LABEL, label + (is_number ? strlen("CPU") : 0));
}

static void add_count_columns(const StatBlock *block, TablePrinter *printer)
{
    TableColumn columns[] = {
        [CPUS] = {"cpus", "counters", 4},
        /* The separator of thousands may not be UTF-8. */
        [VALUE] = {"counts", "counter-value", VALUE_WIDTH, .is_verbatim = is_padded(block)},
        [UNIT] = {"unit", "unit", -LEAST_UNIT_WIDTH},
        [EVENT] = {"events", "event", -LEAST_NAME_WIDTH},
        [VARIANCE] = {"", "variance", .unit = COLUMN_PERCENT},
        [RUNTIME] = {"", "event-runtime"},
        [RUNNING_SHARE] = {"", "pcnt-running"},
        [METRIC_VALUE] = {"", "metric-value"},
        [METRIC_UNIT] = {"", "metric-unit"},
    };
    /* Padded text has these in place of the columns from METRIC_TEXT on. */
    static const TableColumn padded[METRIC_UNIT + 1] = {
        [METRIC_TEXT] = {"", .width = -METRIC_WIDTH},
        [VARIANCE] = {"", NULL, 9, COLUMN_PERCENT, .gap = "  ", .prefix = "( +-", .suffix = " )",
                      .is_optional = true},
        [RUNNING_SHARE] = {"", NULL, 0, COLUMN_PERCENT, .gap = "  ", .prefix = "(", .suffix = ")",
                           .is_optional = true},
    };
    FOR_EACH(MergedEvent, merged, block->aggregation->events)
        if (merged->spec->cgroup)
            columns[CGROUP] = (TableColumn){.heading = "", .key = "cgroup", .width = -1};
    const Split split = block->aggregation->options.split;
    const bool has_cpus = split >= SPLIT_CORE && split <= SPLIT_NODE;
    for (unsigned id = has_cpus ? CPUS : VALUE; id <= METRIC_UNIT; id++)
        if (id != VARIANCE || block->style->is_repeated)
            printer_add_column(printer, id,
                               id >= METRIC_TEXT && is_padded(block) ? &padded[id] : &columns[id]);
}

/* Only a count in padded text follows the user's locale, as that is where grouped digits help. */
static void set_value(const StatBlock *block, const CountRow *row, locale_t locale,
                      TablePrinter *printer)
{
    const double scale = row->total->merged->spec->scale;
    const int decimals = scale == (double)(u32)CLAMP(scale, 0, UINT32_MAX) ? 0 : 2;
    if (isnan(row->value)) {
        const char *absence =
            row->total->merged->is_supported ? "<not counted>" : "<not supported>";
        printer_set_text(printer, VALUE, absence);
    } else if (block->style->format) { /* a string, as in perf's JSON */
        g_string_printf(printer_compose(printer, VALUE), "%f", row->value);
    } else if (locale) {
        const locale_t before = uselocale(locale);
        g_string_printf(printer_compose(printer, VALUE), "%'.*f", decimals, row->value);
        uselocale(before);
    } else {
        printer_set_real(printer, VALUE, row->value, decimals);
    }
}

static void set_names(const MergedEvent *merged, TablePrinter *printer)
{
    printer_set_text(printer, UNIT, merged->spec->unit ?: "");
    printer_set_text(printer, EVENT, merged->name);
    printer_set_text(printer, CGROUP, merged->spec->cgroup ?: "");
}

static void set_count(const StatBlock *block, const CountRow *row, locale_t locale,
                      TablePrinter *printer)
{
    set_value(block, row, locale, printer);
    set_names(row->total->merged, printer);
    const double spread = average_relative_error(&row->total->value);
    if (!is_padded(block) || spread > 0)
        printer_set_real(printer, VARIANCE, spread, 2);
    printer_set_unsigned(printer, RUNTIME, row->running);
    if (!is_padded(block) || row->running_share < 99.995)
        printer_set_real(printer, RUNNING_SHARE, row->running_share, 2);
}

static void set_metric_value(const StatBlock *block, const DerivedMetric *derived, unsigned id,
                             TablePrinter *printer)
{
    printer_set_real(printer, id, derived->value, block->style->format ? 6 : derived->decimals);
}

static void set_metric(const StatBlock *block, const DerivedMetric *derived, TablePrinter *printer)
{
    GString *text = printer_compose(printer, METRIC_TEXT);
    if (isnan(derived->value))
        g_string_printf(text, "# %8s ", "n/a");
    else if (derived->decimals == 2 && !derived->name)
        g_string_printf(text, "# %7.2f%c ", derived->value, derived->is_percentage ? '%' : ' ');
    else
        g_string_printf(text, "# %8.*f ", derived->decimals, derived->value);
    g_autofree char *title = derived_metric_title(derived);
    text_add(text, title);
    text_add(printer_compose(printer, METRIC_UNIT), title);
    set_metric_value(block, derived, METRIC_VALUE, printer);
}

static void write_counts(const StatBlock *block, bool with_heading, TableOutput *output)
{
    g_autoptr(TablePrinter) printer = new_table(block, output);
    add_count_columns(block, printer);
    FOR_EACH(CountRow, row, block->rows) {
        printer_set_text(printer, LABEL, row->total->label);
        set_names(row->total->merged, printer);
        printer_measure_row(printer);
    }
    printer_begin(printer);
    if (with_heading && is_padded(block))
        printer_write_heading(printer);
    const locale_t locale = is_padded(block) && block->style->groups_digits
                                ? newlocale(LC_NUMERIC_MASK, "", NULL)
                                : NULL;
    FOR_EACH(CountRow, row, block->rows) {
        set_stamp_and_label(block, row->total->label, printer);
        printer_set_unsigned(printer, CPUS, row->total->cpu_count);
        if (!row->is_continued)
            set_count(block, row, locale, printer);
        else if (block->style->format != TABLE_JSON)
            printer_set_text(printer, CGROUP, row->total->merged->spec->cgroup);
        if (row->derived.unit)
            set_metric(block, &row->derived, printer);
        printer_write_row(printer);
    }
    printer_end(printer);
    if (locale)
        freelocale(locale);
}

/* Where two metrics have one title, as on a hybrid processor, each also names its subject. */
static GPtrArray *metric_titles(const GArray *derived_list)
{
    g_autoptr(GPtrArray) plain = POINTERS_FREED_BY(g_free);
    FOR_EACH(DerivedMetric, derived, derived_list)
        g_ptr_array_add(plain, derived_metric_title(derived));
    GPtrArray *titles = POINTERS_FREED_BY(g_free);
    for (guint i = 0; i < plain->len; i++) {
        unsigned alike = 0;
        FOR_EACH_POINTER(char, other, plain)
            alike += str_equal(other, plain->pdata[i]);
        g_ptr_array_add(titles,
                        g_strconcat(plain->pdata[i], alike > 1 ? " of " : NULL,
                                    g_array_index(derived_list, DerivedMetric, i).subject, NULL));
    }
    return titles;
}

static void write_metrics(const StatBlock *block, guint index, bool with_heading,
                          TableOutput *output)
{
    const GArray *derived_list = block->metric_rows->pdata[index];
    const Aggregate *aggregate = block->aggregation->aggregates->pdata[index];
    if (!derived_list->len && output->format)
        return;
    g_autoptr(GPtrArray) titles = metric_titles(derived_list);
    g_autoptr(TablePrinter) printer = new_table(block, output);
    for (guint i = 0; i < derived_list->len; i++) {
        const char *title = titles->pdata[i];
        printer_add_column(
            printer, LABEL + 1 + i,
            &(TableColumn){.heading = title,
                           .key = title,
                           .width = MAX(text_width(title), LEAST_METRIC_COLUMN_WIDTH),
                           .null_text = is_padded(block) ? "n/a" : NULL});
        set_metric_value(block, &g_array_index(derived_list, DerivedMetric, i), LABEL + 1 + i,
                         printer);
    }
    /* As in perf, -x ends each metric with the separator. */
    if (derived_list->len && block->style->separator)
        printer_add_column(printer, LABEL + 1 + derived_list->len, &(TableColumn){.heading = ""});
    /* Text has a line for the aggregate even if there is no metric to put on it. */
    if (!derived_list->len)
        printer_add_column(
            printer, LABEL + 1,
            &(TableColumn){.heading = "", .gap = "", .is_optional = !is_padded(block)});
    printer_begin(printer);
    if (with_heading)
        printer_write_heading(printer);
    set_stamp_and_label(block, aggregate->label, printer);
    printer_write_row(printer);
    printer_end(printer);
}

void stat_table_write(const StatBlock *block, bool with_heading, TableOutput *output)
{
    if (!block->style->only_metrics)
        return write_counts(block, with_heading, output);
    for (guint i = 0; i < block->metric_rows->len; i++)
        write_metrics(block, i, with_heading && i == 0, output);
}

static void write_durations(const Aggregation *aggregation, GString *out)
{
    const double mean = aggregation->duration.mean;
    text_add(out, "       # Table of individual measurements:\n");
    FOR_EACH(double, duration, aggregation->durations) {
        g_string_append_printf(out, "%18.9f (%+.9f) ", *duration / NS_PER_SECOND,
                               (*duration - mean) / NS_PER_SECOND);
        text_repeat(out, '#',
                    1 + (i64)CLAMP(100 * (*duration / mean - 1) / PERCENT_PER_MARK, 0, 40));
        text_char(out, '\n');
    }
    text_add(out, "\n       # Final result:\n");
}

static void write_times(const StatBlock *block, const CountSet *last, GString *out)
{
    const Average *duration = &block->aggregation->duration;
    if (block->style->shows_table)
        write_durations(block->aggregation, out);
    g_string_append_printf(out, "%18.9f ", duration->mean / NS_PER_SECOND);
    if (block->style->is_repeated) {
        g_string_append_printf(out, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n",
                               average_error(duration) / NS_PER_SECOND,
                               average_relative_error(duration));
        return;
    }
    text_add(out, "seconds time elapsed\n");
    if (last->has_usage)
        g_string_append_printf(out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
                               (double)last->user_time / NS_PER_SECOND,
                               (double)last->system_time / NS_PER_SECOND);
}

static void write_advice(const StatBlock *block, GString *out)
{
    bool has_unscheduled_group = false, lacks_kernel = false;
    FOR_EACH(CountRow, row, block->rows) {
        const EventSpec *spec = row->total->merged->spec;
        /* On a hybrid processor, the thread may simply not have run on that kind of core. */
        const bool is_on_one_kind =
            event_spec_is_in_core(spec) && g_str_has_prefix(spec->pmu->name, "cpu_");
        has_unscheduled_group |= spec->event.group_name && row->total->enabled > 0 &&
                                 row->total->running == 0 && !is_on_one_kind;
        lacks_kernel |= spec->was_denied_kernel && attr_is_of_scheduler(&spec->event.attr);
    }
    if (has_unscheduled_group)
        text_add(out, "A group never got its counters. Split it, or free one: sysctl "
                      "kernel.nmi_watchdog=0\n\n");
    if (lacks_kernel)
        text_add(out, "Switches and migrations happen in the kernel. To count them: sysctl "
                      "kernel.perf_event_paranoid=1\n\n");
}

void stat_run_write(const StatBlock *block, const char *subject, const CountSet *last,
                    TableOutput *output)
{
    GString *out = output->out;
    text_add(out, "\n Performance counter stats for ");
    text_untrusted(out, subject);
    if (block->style->is_repeated)
        g_string_append_printf(out, " (%u runs)", block->aggregation->durations->len);
    text_add(out, ":\n\n");
    stat_table_write(block, block->style->only_metrics, output);
    text_add(out, block->rows->len ? "\n" : "");
    write_times(block, last, out);
    text_char(out, '\n');
    write_advice(block, out);
}
