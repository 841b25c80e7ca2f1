#include "commands/sched/sched_text.h"
#include "ui/table/stats_cells.h"
#include "ui/table/task_cells.h"

enum { RULE_WIDTH = 117 };
enum {
    LABEL,
    TASK,
    PARENT = TASK + TASK_CELLS,
    EXITED,
    SWITCHES,
    RUN,
    MIGRATIONS = RUN + STATS_CELLS,
    SLEEP,
    IOWAIT,
    PREEMPT,
    DELAY
};

#define MSEC COLUMN_MILLISECONDS, .subheading = "(msec)"

static void add_columns(TablePrinter *printer, bool is_idle, bool by_state)
{
    TableColumn columns[] = {
        [LABEL] = {"comm", NULL, 30},
        [TASK] = TASK_COLUMNS(NULL),
        [PARENT] = {"parent", "parent", 7, .null_text = "-1"},
        [EXITED] = {.key = "exited"},
        [SWITCHES] = {is_idle ? "sched-out" : "sched-in", "switches", 10, .subheading = "(count)"},
        [RUN + STATS_COUNT] = {.key = "count"},
        [RUN + STATS_TOTAL] = {is_idle ? "idle-time" : "run-time", "total_ns", 12, MSEC},
        [RUN + STATS_MIN] = {is_idle ? "min-idle" : "min-run", "min_ns", 10, MSEC},
        [RUN + STATS_MEAN] = {is_idle ? "avg-idle" : "avg-run", "mean_ns", 11, MSEC},
        [RUN + STATS_MAX] = {is_idle ? "max-idle" : "max-run", "max_ns", 11, MSEC},
        [RUN + STATS_ERROR] = {"stddev", NULL, 7, .subheading = "%"},
        [MIGRATIONS] = {" migrations", "migrations", 7},
        [SLEEP] = {"sleep", "sleep_ns", 10, MSEC},
        [IOWAIT] = {"iowait", "iowait_ns", 11, MSEC},
        [PREEMPT] = {"preempt", "preempt_ns", 11, MSEC},
        [DELAY] = {"delay", "delay_ns", 11, MSEC},
    };
    for (unsigned id = RUN; id < RUN + STATS_CELLS; id++)
        columns[id].group = is_idle ? "idle" : "run";
    for (unsigned id = RUN + STATS_MIN; id <= DELAY; id++) {
        if (by_state != (id >= SLEEP))
            columns[id].heading = NULL;
        if (is_idle && id >= MIGRATIONS)
            columns[id].key = NULL;
    }
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
}

static void write_task(const TaskSummary *row, TablePrinter *printer)
{
    task_write(row->task, printer_compose(printer, LABEL));
    task_set_cells(printer, TASK, row->task);
    if (row->task->parent < 0)
        printer_set_null(printer, PARENT);
    else
        printer_set_signed(printer, PARENT, row->task->parent);
    printer_set_bool(printer, EXITED, row->task->has_exited);
    printer_set_unsigned(printer, SWITCHES, row->switches);
    stats_set_cells(printer, RUN, &row->run);
    printer_set_unsigned(printer, MIGRATIONS, row->migrations);
    printer_set_unsigned(printer, SLEEP, row->asleep);
    printer_set_unsigned(printer, IOWAIT, row->uninterruptible);
    printer_set_unsigned(printer, PREEMPT, row->preempted);
    printer_set_unsigned(printer, DELAY, row->delayed);
    printer_write_row(printer);
}

static void write_tasks(const SchedSummary *summary, bool by_state, TableOutput *output)
{
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "tasks", .trims_lines = true});
    add_columns(printer, summary->counts_idle_time, by_state);
    printer_begin(printer);
    table_output_text(output, "\n%s summary\n",
                      summary->counts_idle_time ? "Idle-time"
                      : by_state                ? "Wait-time"
                                                : "Runtime");
    printer_write_heading(printer);
    g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');
    table_output_text(output, "%s\n", rule);

    /* Text lists the tasks that have exited after the others. */
    g_autoptr(GPtrArray) exited = g_ptr_array_new();
    FOR_EACH(TaskSummary, row, summary->tasks) {
        if (row->task->has_exited && output->format == TABLE_TEXT)
            g_ptr_array_add(exited, row);
        else
            write_task(row, printer);
    }
    if (exited->len == summary->tasks->len)
        table_output_text(output, "<no still running tasks>\n");
    if (exited->len)
        table_output_text(output, "\nTerminated tasks:\n");
    FOR_EACH_POINTER(TaskSummary, row, exited)
        write_task(row, printer);
    printer_end(printer);
}

/* Idle time is known only if all threads were recorded. */
static void write_cpus(const SchedSummary *summary, bool is_known, u64 span, TableOutput *output)
{
    enum { CPU, IDLE, SHARE };
    static const TableColumn columns[] = {
        [CPU] = {"", "cpu", 2, .prefix = "CPU "},
        [IDLE] = {"", "idle_ns", 17, COLUMN_MILLISECONDS, .prefix = "idle for ",
                  .suffix = "  msec "},
        [SHARE] = {"", NULL, 8, COLUMN_PERCENT, .prefix = "(", .suffix = ")"},
    };
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "cpus", .indent = "    "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    if (is_known)
        table_output_text(output, "\nIdle stats:\n");
    for (guint i = 0; is_known && i < summary->cpus->len; i++) {
        const CpuSummary *cpu = &g_array_index(summary->cpus, CpuSummary, i);
        if (!cpu->switches)
            continue;
        printer_set_unsigned(printer, CPU, i);
        printer_set_unsigned(printer, IDLE, cpu->idle);
        printer_set_real(printer, SHARE, percent_of(cpu->idle, span), 2);
        printer_write_row(printer);
    }
    printer_end(printer);
}

static void write_idle_stacks(const SchedSummary *summary, TableOutput *output)
{
    enum { CPU, IDLE, COUNT, STACK };
    static const TableColumn columns[] = {
        [CPU] = {"CPU", "cpu", 4},
        [IDLE] = {"Idle time (msec)", "idle_ns", 16, COLUMN_MILLISECONDS},
        [COUNT] = {"Count", "count", 8},
        [STACK] = {"Callchains", "stack", -50},
    };
    g_autoptr(TablePrinter) printer = printer_new(
        output,
        &(TableStyle){.key = "idle_stacks", .indent = "  ", .gap = "  ", .trims_lines = true});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    table_output_text(output, "\nIdle stats by callchain:\n");
    printer_write_heading(printer);
    printer_write_rule(printer, '-');
    FOR_EACH_POINTER(IdleStack, row, summary->idle_stacks) {
        printer_set_unsigned(printer, CPU, row->cpu);
        printer_set_unsigned(printer, IDLE, row->idle.total);
        printer_set_unsigned(printer, COUNT, row->idle.count);
        printer_set_text(printer, STACK, row->stack);
        printer_write_row(printer);
    }
    printer_end(printer);
}

static void write_totals(const SchedSummary *summary, const Schedule *schedule, u64 span,
                         GString *out)
{
    u64 switches = 0, run = 0;
    FOR_EACH(TaskSummary, row, summary->tasks) {
        switches += row->switches;
        run += row->run.total;
    }
    g_string_append_printf(out,
                           "\n    Total number of unique tasks: %u\nTotal number of context "
                           "switches: %" PRIu64 "\n%20s time (msec): ",
                           summary->tasks->len, switches,
                           summary->counts_idle_time ? "Total idle" : "Total run");
    text_milliseconds(out, run, 0);
    text_add(out, "\n    Total scheduling time (msec): ");
    text_milliseconds(out, span, 0);
    g_string_append_printf(out, "  (x %u)\n", schedule->cpus->len);
}

void sched_summary_write(const SchedSummary *summary, const Schedule *schedule, bool by_state,
                         TableOutput *output)
{
    const u64 span = time_between(summary->first, summary->last);
    table_output_members(output, json_pack("{so}", "span_ns", json_count(span)));
    write_tasks(summary, by_state && !summary->counts_idle_time, output);
    if (output->format != TABLE_CSV)
        write_cpus(summary, !schedule->is_partial, span, output);
    if (output->format != TABLE_CSV && !schedule->is_partial && summary->idle_stacks->len)
        write_idle_stacks(summary, output);
    if (output->format == TABLE_TEXT)
        write_totals(summary, schedule, span, output->out);
}
