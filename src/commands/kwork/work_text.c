/* The tables of `kwork report`, `latency` and `timehist`. */
#include "commands/kwork/kwork_text.h"
#include "ui/table/printer.h"

enum { RULE_WIDTH = 128 };

/* The cells that all three have. */
enum { CLASS, NAME, NUMBER, CPU, LABEL, PADDED_CPU, COMMON_CELLS };

#define WORK_COLUMNS                                                \
    [CLASS] = {.key = "class"}, {.key = "name"}, {.key = "number"}, \
    {                                                               \
        .key = "cpu"                                                \
    }

static void set_work_cells(TablePrinter *printer, const Work *work, u32 cpu)
{
    printer_set_text(printer, CLASS, work_class_names[work->class]);
    printer_set_text(printer, NAME, work->name);
    if (work->class == WORK_QUEUED)
        printer_set_null(printer, NUMBER);
    else
        printer_set_signed(printer, NUMBER, work->number);
    printer_set_unsigned(printer, CPU, cpu);
    printer_set_text(printer, LABEL, work->label);
    text_zero_padded(printer_compose(printer, PADDED_CPU), cpu, 4);
}

static void write_rule(TableOutput *output)
{
    g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');
    table_output_text(output, " %s\n", rule);
}

static void write_summary(const WorkSums *sums, TableOutput *output)
{
    Stats all = {0};
    FOR_EACH_POINTER(WorkSum, row, sums->rows)
        stats_merge(&all, &row->durations);
    table_output_members(output, json_pack("{s{so so so}}", "summary", "count",
                                           json_count(all.count), "total_ns", json_count(all.total),
                                           "span_ns", json_count(sums->span)));
    if (output->format != TABLE_TEXT)
        return;
    GString *out = output->out;
    text_unsigned(g_string_append(out, "  Total count            : "), all.count, 9);
    text_milliseconds(g_string_append(out, "\n  Total runtime   (msec) : "), all.total, 9);
    text_percent(g_string_append(out, " ("), percent_of(all.total, sums->span), 0);
    text_milliseconds(g_string_append(out, " of a CPU)\n  Total time span (msec) : "), sums->span,
                      9);
    text_char(out, '\n');
    write_rule(output);
}

#define DURATION 13, COLUMN_MILLISECONDS, .suffix = " ms"
#define MOMENT 19, COLUMN_SECONDS, .suffix = " s"

void work_sums_write(const WorkSums *sums, bool with_summary, TableOutput *output)
{
    enum { TOTAL = COMMON_CELLS, MEAN, COUNT, LONGEST, START, END, EDGE };
    const bool of_delays = sums->is_of_delays;
    const TableColumn columns[] = {
        WORK_COLUMNS,
        [LABEL] = {"Kwork Name", NULL, -30},
        [PADDED_CPU] = {"Cpu", NULL, -4},
        [TOTAL] = {of_delays ? NULL : "Total Runtime", "total_ns", DURATION},
        [MEAN] = {of_delays ? "Avg delay    " : NULL, "mean_ns", DURATION},
        [COUNT] = {"Count    ", "count", 9},
        [LONGEST] = {of_delays ? "Max delay    " : "Max runtime  ", "max_ns", DURATION},
        [START] = {of_delays ? "Max delay start    " : "Max runtime start  ", "max_start_ns",
                   MOMENT},
        [END] = {of_delays ? "Max delay end      " : "Max runtime end    ", NULL, MOMENT},
        [EDGE] = {"", .gap = " |"},
    };
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "rows", .indent = "  ", .gap = " | "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    table_output_text(output, "\n");
    printer_write_heading(printer);
    write_rule(output);
    FOR_EACH_POINTER(WorkSum, row, sums->rows) {
        set_work_cells(printer, row->work, row->cpu);
        printer_set_unsigned(printer, TOTAL, row->durations.total);
        printer_set_unsigned(printer, MEAN, stats_mean(&row->durations));
        printer_set_unsigned(printer, COUNT, row->durations.count);
        printer_set_unsigned(printer, LONGEST, row->durations.most);
        printer_set_unsigned(printer, START, row->longest_start);
        printer_set_unsigned(printer, END, row->longest_start + row->durations.most);
        printer_write_row(printer);
    }
    printer_end(printer);
    write_rule(output);
    if (with_summary)
        write_summary(sums, output);
}

enum { RUN_START = COMMON_CELLS, RUN_END, RUNTIME, DELAY, STACK };

static void write_run(void *printer, const WorkRun *run)
{
    set_work_cells(printer, run->work, run->cpu);
    printer_set_unsigned(printer, RUN_START, run->start);
    printer_set_unsigned(printer, RUN_END, run->end);
    printer_set_unsigned(printer, RUNTIME, run->end - run->start);
    if (run->raised_at)
        printer_set_unsigned(printer, DELAY, time_between(run->raised_at, run->start));
    else
        printer_set_null(printer, DELAY);
    if (run->stack)
        printer_set_text(printer, STACK, run->stack);
    printer_write_row(printer);
}

Works work_runs_write(WorkQuery query, TableOutput *output)
{
    static const TableColumn work_columns[] = {WORK_COLUMNS};
    static const struct {
        unsigned id;
        TableColumn column;
    } columns[] = {
        {RUN_START, {"Runtime start    ", "start_ns", 17, COLUMN_SECONDS}},
        {RUN_END, {"Runtime end      ", "end_ns", 17, COLUMN_SECONDS}},
        {PADDED_CPU, {"Cpu", NULL, -5, .prefix = "[", .suffix = "]"}},
        {LABEL, {"Kwork name", NULL, -30, .subheading = "(TYPE)NAME:NUM"}},
        {RUNTIME, {"Runtime", "run_ns", 10, COLUMN_MILLISECONDS, .subheading = "(msec)"}},
        {DELAY, {"Delaytime", "delay_ns", 10, COLUMN_MILLISECONDS, .subheading = "(msec)"}},
        {STACK, {"", "stack"}},
    };
    g_autoptr(TablePrinter) printer = printer_new(
        output, &(TableStyle){.key = "runs", .indent = " ", .gap = "  ", .trims_lines = true});
    printer_add_columns(printer, work_columns, G_N_ELEMENTS(work_columns));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        printer_add_column(printer, columns[i].id, &columns[i].column);
    printer_begin(printer);
    printer_write_heading(printer);
    printer_write_rule(printer, '-');
    query.on_run = write_run;
    query.context = printer;
    const Works works = works_read(&query);
    printer_end(printer);
    return works;
}
