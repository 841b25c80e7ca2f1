#include "commands/sched/sched_text.h"
#include "ui/recording/task_text.h"

/* The columns of text come first, so that text rows use few cells. */
enum {
    TIME,
    CPU_LABEL,
    CPU_MARK,
    TASK_LABEL,
    PRIORITY,
    WAIT,
    DELAY,
    RUN,
    PRE_MIGRATION,
    STATE,
    NEXT_LABEL,
    DETAIL,
    KIND,
    CPU,
    TASK,
    NEXT = TASK + TASK_CELLS,
    WOKEN_BY = NEXT + TASK_CELLS,
    STACK = WOKEN_BY + TASK_CELLS,
    BY,
    FROM_CPU = BY + TASK_CELLS,
    TO_CPU,
};

#define DURATION 9, COLUMN_MILLISECONDS, .subheading = "(msec)", .null_text = "-"

static void add_columns(TimehistTable *table, guint cpu_count)
{
    const TimehistOptions *options = table->options;
    g_autoptr(GString) digits = g_string_new(NULL);
    for (guint cpu = 0; cpu < cpu_count; cpu++)
        text_hex(digits, cpu % 16, 0);
    const TableColumn columns[] = {
        [TIME] = {"time", "time_ns", 15, COLUMN_SECONDS},
        [CPU_LABEL] = {"cpu", NULL, 6, .gap = " ", .is_verbatim = true},
        [CPU_MARK] = {options->shows_cpus ? g_intern_string(digits->str) : NULL, NULL,
                      -(int)cpu_count},
        [TASK_LABEL] = {"task name", NULL, -30, .subheading = "[tid/pid]",
                        .gap = options->shows_cpus ? " " : NULL},
        [PRIORITY] = {options->shows_priority ? "prio" : NULL, "priority", -8},
        [WAIT] = {"wait time", "wait_ns", DURATION},
        [DELAY] = {"sch delay", "delay_ns", DURATION},
        [RUN] = {"run time", "run_ns", DURATION},
        [PRE_MIGRATION] = {options->shows_pre_migration ? "pre-mig" : NULL, "pre_migration_ns",
                           DURATION},
        [STATE] = {options->shows_state ? "state" : NULL, "state", 5, .is_optional = true},
        [NEXT_LABEL] = {options->shows_next ? "" : NULL, NULL, -26,
                        .prefix = "next: ", .is_optional = true},
        [DETAIL] = {"", .is_optional = true},
        [KIND] = {.key = "kind"},
        [CPU] = {.key = "cpu"},
        [TASK] = TASK_COLUMNS("task"),
        [NEXT] = TASK_COLUMNS("next"),
        [WOKEN_BY] = TASK_COLUMNS("woken_by"),
        [STACK] = {.key = "stack"},
        [BY] = TASK_COLUMNS("by"),
        [FROM_CPU] = {.key = "from_cpu"},
        [TO_CPU] = {.key = "to_cpu"},
    };
    /* Ranges of ids, in the order of CSV and JSON. */
    static const unsigned key_order[][2] = {
        {KIND, KIND},   {TIME, TIME},          {CPU, WOKEN_BY - 1}, {PRIORITY, PRIORITY},
        {STATE, STATE}, {WAIT, PRE_MIGRATION}, {WOKEN_BY, TO_CPU}};
    if (table->is_text)
        printer_add_columns(table->printer, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; !table->is_text && i < G_N_ELEMENTS(key_order); i++)
        for (unsigned id = key_order[i][0]; id <= key_order[i][1]; id++)
            printer_add_column(table->printer, id, &columns[id]);
}

TimehistTable timehist_table_begin(const TimehistOptions *options, guint cpu_count,
                                   TableOutput *output)
{
    TimehistTable table = {
        .options = options,
        .printer =
            printer_new(output, &(TableStyle){.key = "events", .gap = "  ", .trims_lines = true}),
        .is_text = output->format == TABLE_TEXT};
    add_columns(&table, cpu_count);
    printer_begin(table.printer);
    printer_write_heading(table.printer);
    printer_write_rule(table.printer, '-');
    return table;
}

void timehist_table_end(TimehistTable *table)
{
    printer_end(table->printer);
    printer_free(table->printer);
}

/* A row of text is about the task that is running: for a wake-up, the waker. */
static void set_running_task(const TimehistTable *table, const SchedEvent *event, const Task *task,
                             char mark)
{
    GString *cpu = printer_compose(table->printer, CPU_LABEL);
    text_char(cpu, '[');
    text_zero_padded(cpu, event->cpu, 4);
    text_char(cpu, ']');
    if (table->options->shows_cpus) {
        GString *marks = printer_compose(table->printer, CPU_MARK);
        text_repeat(marks, ' ', event->cpu);
        text_char(marks, mark);
    }
    task_write(task, printer_compose(table->printer, TASK_LABEL));
    if (table->options->shows_priority)
        printer_set_signed(table->printer, PRIORITY, task->priority);
}

static void set_switch_text(const TimehistTable *table, const TimehistRow *row)
{
    const SchedEvent *event = row->event;
    const bool is_idle = task_is_idle(event->task);
    set_running_task(table, event, event->task, is_idle ? 'i' : 's');
    if (table->options->shows_state)
        printer_set_text(table->printer, STATE, is_idle ? "I" : event->state.letters);
    if (table->options->shows_next)
        task_write(event->other, printer_compose(table->printer, NEXT_LABEL));
    GString *stack = row->callers->len ? printer_compose(table->printer, DETAIL) : NULL;
    for (guint i = 0; i < row->callers->len; i++) {
        text_add(stack, i ? " <- " : "");
        text_add(stack, row->callers->pdata[i]);
    }
}

static void set_wakeup_or_migration_text(const TimehistTable *table, const SchedEvent *event)
{
    const bool is_wakeup = event->kind == SCHED_WAKEUP;
    set_running_task(table, event, event->other, is_wakeup ? ' ' : 'm');
    GString *detail = printer_compose(table->printer, DETAIL);
    text_add(detail, is_wakeup ? "awakened: " : "migrated: ");
    task_write(event->task, detail);
    if (!is_wakeup)
        g_string_append_printf(detail, " cpu %d => %d", event->from, event->to);
    else if (event->is_in_interrupt)
        text_add(detail, " (by an interrupt)");
}

static void set_keyed_cells(TablePrinter *printer, const TimehistRow *row)
{
    static const char *const kinds[] = {
        [SCHED_SWITCH] = "switch", [SCHED_WAKEUP] = "wakeup", [SCHED_MIGRATION] = "migration"};
    const SchedEvent *event = row->event;
    printer_set_text(printer, KIND, kinds[event->kind]);
    printer_set_unsigned(printer, CPU, event->cpu);
    task_set_cells(printer, TASK, event->task);
    if (event->kind == SCHED_WAKEUP) {
        task_set_cells(printer, BY, event->is_in_interrupt ? NULL : event->other);
    } else if (event->kind == SCHED_MIGRATION) {
        printer_set_signed(printer, FROM_CPU, event->from);
        printer_set_signed(printer, TO_CPU, event->to);
    } else {
        task_set_cells(printer, NEXT, event->other);
        printer_set_signed(printer, PRIORITY, event->task->priority);
        printer_set_text(printer, STATE, event->state.letters);
        task_set_cells(printer, WOKEN_BY, event->task->slice.waking.task);
        json_t *stack = json_array();
        FOR_EACH_POINTER(char, name, row->callers)
            json_array_append_new(stack, json_string(name));
        printer_set_json(printer, STACK, stack);
    }
}

void timehist_table_add(void *context, const TimehistRow *row)
{
    const TimehistTable *table = context;
    const bool is_switch = row->event->kind == SCHED_SWITCH;
    const u64 durations[] = {row->wait, row->delay, row->run, row->pre_migration};
    printer_set_unsigned(table->printer, TIME, row->event->time);
    for (unsigned i = 0; is_switch && i < G_N_ELEMENTS(durations); i++) {
        if (durations[i] == UNKNOWN_LENGTH)
            printer_set_null(table->printer, WAIT + i);
        else
            printer_set_unsigned(table->printer, WAIT + i, durations[i]);
    }
    if (!table->is_text)
        set_keyed_cells(table->printer, row);
    else if (is_switch)
        set_switch_text(table, row);
    else
        set_wakeup_or_migration_text(table, row->event);
    printer_write_row(table->printer);
}
