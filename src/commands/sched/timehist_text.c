/* The printer writes timehist's heading, and its rows in CSV and JSON. Rows of text are written
 * here: there are millions, and the printer would double the cost of each. */
#include "commands/sched/sched_text.h"
#include "ui/table/task_cells.h"

enum { NAME_WIDTH = 30, DURATION_WIDTH = 9, PRIORITY_WIDTH = 8, STATE_WIDTH = 5, NEXT_WIDTH = 26 };

enum { KIND, TIME, CPU, CPU_MARKS, NAME, TASK, NEXT = TASK + TASK_CELLS };
enum { PRIORITY = NEXT + TASK_CELLS, STATE, WAIT, DELAY, RUN, PRE_MIGRATION, STATE_TEXT, WOKEN_BY };
enum { STACK = WOKEN_BY + TASK_CELLS, BY, FROM_CPU = BY + TASK_CELLS, TO_CPU };

#define DURATION DURATION_WIDTH, COLUMN_MILLISECONDS, .subheading = "(msec)"

void timehist_table_begin(TimehistTable *table)
{
    const TimehistOptions *options = table->options;
    g_autoptr(GString) cpus = g_string_new(NULL);
    for (guint cpu = 0; cpu < table->cpu_count; cpu++)
        text_hex(cpus, cpu % 16, 0);
    const TableColumn columns[] = {
        [KIND] = {.key = "kind"},
        [TIME] = {"time", "time_ns", 15},
        [CPU] = {"cpu", "cpu", 6, .gap = " "},
        [CPU_MARKS] = {options->shows_cpus ? g_intern_string(cpus->str) : NULL, NULL,
                       -(int)table->cpu_count},
        [NAME] = {"task name", NULL, -NAME_WIDTH, .subheading = "[tid/pid]",
                  .gap = options->shows_cpus ? " " : NULL},
        [TASK] = TASK_COLUMNS("task"),
        [NEXT] = TASK_COLUMNS("next"),
        [PRIORITY] = {options->shows_priority ? "prio" : NULL, "priority", -PRIORITY_WIDTH},
        [STATE] = {.key = "state"},
        [WAIT] = {"wait time", "wait_ns", DURATION},
        [DELAY] = {"sch delay", "delay_ns", DURATION},
        [RUN] = {"run time", "run_ns", DURATION},
        [PRE_MIGRATION] = {options->shows_pre_migration ? "pre-mig" : NULL, "pre_migration_ns",
                           DURATION},
        [STATE_TEXT] = {options->shows_state ? "state" : NULL, NULL, STATE_WIDTH},
        [WOKEN_BY] = TASK_COLUMNS("woken_by"),
        [STACK] = {.key = "stack"},
        [BY] = TASK_COLUMNS("by"),
        [FROM_CPU] = {.key = "from_cpu"},
        [TO_CPU] = {.key = "to_cpu"},
    };
    table->printer = printer_new(table->output,
                                 &(TableStyle){.key = "events", .gap = "  ", .trims_lines = true});
    printer_add_columns(table->printer, columns, G_N_ELEMENTS(columns));
    printer_begin(table->printer);
    printer_write_heading(table->printer);
    printer_write_rule(table->printer, '-');
}

void timehist_table_end(TimehistTable *table)
{
    printer_end(table->printer);
    printer_free(table->printer);
}

static void write_padded_task(const Task *task, int width, GString *out)
{
    const size_t start = out->len;
    task_write(task, out);
    text_align(out, start, -width);
}

/* A line starts with the task that is running: for a wake-up, the waker. */
static void begin_line(const TimehistTable *table, const SchedEvent *event, const Task *task,
                       char mark, GString *out)
{
    text_time(out, event->time, 8, false);
    text_add(out, " [");
    text_zero_padded(out, event->cpu, 4);
    text_add(out, "]  ");
    if (table->options->shows_cpus) {
        text_repeat(out, ' ', event->cpu);
        text_char(out, mark);
        text_repeat(out, ' ', MAX((i64)table->cpu_count - event->cpu, 1));
    }
    write_padded_task(task, NAME_WIDTH, out);
    if (table->options->shows_priority) {
        text_add(out, "  ");
        text_signed(out, task->priority, -PRIORITY_WIDTH);
    }
}

static void write_switch(const TimehistTable *table, const TimehistRow *row, GString *out)
{
    const TimehistOptions *options = table->options;
    const SchedEvent *event = row->event;
    begin_line(table, event, event->task, task_is_idle(event->task) ? 'i' : 's', out);
    for (size_t i = 0; i < G_N_ELEMENTS(row->durations) - !options->shows_pre_migration; i++) {
        text_add(out, "  ");
        if (row->durations[i] == UNKNOWN_DURATION)
            text_padded(out, "-", DURATION_WIDTH);
        else
            text_milliseconds(out, row->durations[i], DURATION_WIDTH);
    }
    if (options->shows_state) {
        text_add(out, "  ");
        text_padded(out, task_is_idle(event->task) ? "I" : event->state.letters, STATE_WIDTH);
    }
    if (options->shows_next) {
        text_add(out, "  next: ");
        write_padded_task(event->other, row->callers->len ? NEXT_WIDTH : 0, out);
    }
    for (guint i = 0; i < row->callers->len; i++) {
        text_add(out, i ? " <- " : "  ");
        text_add(out, row->callers->pdata[i]);
    }
}

static void write_wakeup_or_migration(const TimehistTable *table, const SchedEvent *event,
                                      GString *out)
{
    begin_line(table, event, event->other, event->kind == SCHED_WAKEUP ? ' ' : 'm', out);
    text_repeat(out, ' ', (3 + table->options->shows_pre_migration) * (i64)(DURATION_WIDTH + 2));
    text_add(out, event->kind == SCHED_WAKEUP ? "  awakened: " : "  migrated: ");
    task_write(event->task, out);
    if (event->kind == SCHED_MIGRATION)
        g_string_append_printf(out, " cpu %d => %d", event->from, event->to);
    else if (event->is_in_interrupt)
        text_add(out, " (by an interrupt)");
}

static void set_switch_cells(TablePrinter *printer, const TimehistRow *row)
{
    const SchedEvent *event = row->event;
    printer_set_text(printer, KIND, "switch");
    task_set_cells(printer, NEXT, event->other);
    printer_set_signed(printer, PRIORITY, event->task->priority);
    printer_set_text(printer, STATE, event->state.letters);
    for (unsigned i = 0; i < G_N_ELEMENTS(row->durations); i++) {
        if (row->durations[i] == UNKNOWN_DURATION)
            printer_set_null(printer, WAIT + i);
        else
            printer_set_unsigned(printer, WAIT + i, row->durations[i]);
    }
    task_set_cells(printer, WOKEN_BY, event->task->slice.wakeup.task);
    json_t *stack = json_array();
    FOR_EACH_POINTER(char, name, row->callers)
        json_array_append_new(stack, json_string(name));
    printer_set_json(printer, STACK, stack);
}

static void write_cells(TablePrinter *printer, const TimehistRow *row)
{
    const SchedEvent *event = row->event;
    printer_set_unsigned(printer, TIME, event->time);
    printer_set_unsigned(printer, CPU, event->cpu);
    task_set_cells(printer, TASK, event->task);
    if (event->kind == SCHED_SWITCH) {
        set_switch_cells(printer, row);
    } else if (event->kind == SCHED_WAKEUP) {
        printer_set_text(printer, KIND, "wakeup");
        task_set_cells(printer, BY, event->is_in_interrupt ? NULL : event->other);
    } else {
        printer_set_text(printer, KIND, "migration");
        printer_set_signed(printer, FROM_CPU, event->from);
        printer_set_signed(printer, TO_CPU, event->to);
    }
    printer_write_row(printer);
}

void timehist_table_add(void *context, const TimehistRow *row)
{
    const TimehistTable *table = context;
    GString *out = table->output->out;
    if (table->output->format != TABLE_TEXT)
        return write_cells(table->printer, row);
    if (row->event->kind == SCHED_SWITCH)
        write_switch(table, row, out);
    else
        write_wakeup_or_migration(table, row->event, out);
    text_char(out, '\n');
    terminal_write_if_full(table->output->terminal, out);
}
