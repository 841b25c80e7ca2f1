#include "commands/sched/sched_text.h"
#include "ui/table/task_cells.h"

#define TASK_COLOUR "\033[34m"
#define CPU_COLOUR "\033[41m"
#define PLAIN "\033[0m"

typedef struct {
    u32 serial;              /* from 1, in order of appearance */
    const char *legend_comm; /* the task's name when its legend was last printed */
} ShortName;

enum { TIME, CPU, TASK };

/* Text is a picture with a column for each CPU. CSV and JSON are a table of these columns. */
static const TableColumn event_columns[] = {
    [TIME] = {.key = "time_ns"}, [CPU] = {.key = "cpu"}, [TASK] = TASK_COLUMNS("task")};

typedef struct {
    const MapOptions *options;
    TableOutput *output;
    GString *out;
    TablePrinter *printer;
    GArray *columns;     /* u32: the CPU of each */
    GArray *running;     /* const Task *, by CPU */
    GArray *short_names; /* by task */
    u32 serial;
} SchedMap;

static bool is_wanted(const SchedMap *map, const Task *task)
{
    for (char **name = map->options->names; name && *name; name++)
        if (map->options->is_fuzzy ? strstr(task->comm, *name) != NULL
                                   : str_equal(task->comm, *name))
            return true;
    return !map->options->names;
}

static bool has_column(const SchedMap *map, u32 cpu)
{
    return !map->options->cpus || sorted_ints_have(map->options->cpus, (int)cpu);
}

/* A0 to Z0, then A1, and so on. */
static void write_short_name(SchedMap *map, const Task *task, int width)
{
    const size_t start = map->out->len;
    if (task && (task_is_idle(task) || !is_wanted(map, task))) {
        text_char(map->out, task_is_idle(task) ? '.' : '-');
    } else if (task) {
        ShortName *short_name = ARRAY_SLOT(ShortName, map->short_names, task->number);
        short_name->serial = short_name->serial ?: ++map->serial;
        text_char(map->out, (char)('A' + (short_name->serial - 1) % 26));
        text_unsigned(map->out, (short_name->serial - 1) / 26, 0);
    }
    text_align(map->out, start, width);
}

static void write_cell(SchedMap *map, u32 cpu, bool has_switched)
{
    const MapOptions *options = map->options;
    const Task *task = *ARRAY_SLOT(const Task *, map->running, cpu);
    const char *colour = NULL;
    if (options->coloured_cpus && sorted_ints_have(options->coloured_cpus, (int)cpu))
        colour = CPU_COLOUR;
    if (task && options->coloured_tasks &&
        (filter_selects_thread(options->coloured_tasks, task->comm, task->pid, task->tid) ||
         filter_selects_thread(options->coloured_tasks, task->comm, task->tid, task->tid)))
        colour = TASK_COLOUR;
    text_add(map->out, colour && options->has_colour ? colour : "");
    text_char(map->out, has_switched ? '*' : ' ');
    write_short_name(map, task, -3);
    text_add(map->out, colour && options->has_colour ? PLAIN : "");
}

/* Adds the columns needed to show `cpu`. Returns whether a compact map gained one. */
static bool add_columns(SchedMap *map, u32 cpu, bool is_new)
{
    if (map->options->is_compact && is_new)
        g_array_append_val(map->columns, cpu);
    const u32 next =
        map->columns->len ? g_array_index(map->columns, u32, map->columns->len - 1) + 1 : 0;
    for (u32 i = next; !map->options->is_compact && i <= cpu; i++)
        if (has_column(map, i))
            g_array_append_val(map->columns, i);
    return map->options->is_compact && is_new;
}

static void write_line(SchedMap *map, const SchedEvent *event, bool is_new_column)
{
    GString *out = map->out;
    const Task *task = event->task;
    text_add(out, "  ");
    FOR_EACH(u32, cpu, map->columns)
        write_cell(map, *cpu, *cpu == event->cpu);
    text_add(out, "  ");
    text_time(out, event->time, 5, false);
    text_add(out, " secs");
    ShortName *short_name = ARRAY_SLOT(ShortName, map->short_names, task->number);
    if (is_wanted(map, task) && short_name->legend_comm != task->comm) {
        short_name->legend_comm = task->comm;
        text_char(out, ' ');
        write_short_name(map, task, -2);
        g_string_append_printf(out, " => %s:%d", task->comm, task->tid);
    }
    if (is_new_column)
        g_string_append_printf(out, " (CPU %u)", event->cpu);
    text_char(out, '\n');
}

static void handle_event(void *context, const SchedEvent *event)
{
    SchedMap *map = context;
    if (event->kind != SCHED_SWITCH_IN || !has_column(map, event->cpu))
        return;
    const Task **running = ARRAY_SLOT(const Task *, map->running, event->cpu);
    const bool is_new_column = add_columns(map, event->cpu, !*running);
    *running = event->task;
    if (!is_wanted(map, event->task) && !(event->other && is_wanted(map, event->other)))
        return;
    if (map->output->format == TABLE_TEXT) {
        write_line(map, event, is_new_column);
        terminal_write_if_full(map->output->terminal, map->out);
        return;
    }
    printer_set_unsigned(map->printer, TIME, event->time);
    printer_set_unsigned(map->printer, CPU, event->cpu);
    task_set_cells(map->printer, TASK, event->task);
    printer_write_row(map->printer);
}

void sched_map_write(Schedule *schedule, const MapOptions *options, guint cpu_count,
                     TableOutput *output)
{
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "events"});
    g_autoptr(GArray) columns = ARRAY_OF(u32), running = ARRAY_OF(const Task *),
                      short_names = ARRAY_OF(ShortName);
    SchedMap map = {.options = options,
                    .output = output,
                    .out = output->out,
                    .printer = printer,
                    .columns = columns,
                    .running = running,
                    .short_names = short_names};
    add_columns(&map, MAX(cpu_count, 1) - 1, false);
    printer_add_columns(printer, event_columns, G_N_ELEMENTS(event_columns));
    printer_begin(printer);
    schedule_read(schedule, handle_event, &map);
    printer_end(printer);
}
