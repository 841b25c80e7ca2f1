#include "commands/sched/sched_text.h"
#include "ui/recording/task_text.h"

#define TASK_COLOUR "\033[34m"
#define CPU_COLOUR "\033[41m"
#define PLAIN "\033[0m"

typedef struct {
    u32 serial;        /* from 1, in order of appearance */
    const char *named; /* the name that it was last explained with */
} Nickname;

typedef struct {
    const SchedView *view;
    const MapOptions *options;
    GArray *columns;   /* the CPU of each */
    GArray *running;   /* const Task *, by CPU */
    GArray *nicknames; /* by task */
    u32 serial;
    const char *separator; /* before the next item of JSON */
    GString *out;
} Map;

static bool is_wanted(const Map *map, const Task *task)
{
    for (char **name = map->options->names; name && *name; name++)
        if (map->options->is_fuzzy ? strstr(task->comm, *name) != NULL
                                   : str_equal(task->comm, *name))
            return true;
    return !map->options->names;
}

static bool has_column(const Map *map, u32 cpu)
{
    return !map->options->cpus || sorted_ints_have(map->options->cpus, (int)cpu);
}

/* A0 to Z0, then A1, and so on. */
static void write_nickname(Map *map, const Task *task, int width)
{
    const size_t start = map->out->len;
    if (task && (task_is_idle(task) || !is_wanted(map, task))) {
        text_char(map->out, task_is_idle(task) ? '.' : '-');
    } else if (task) {
        Nickname *nickname = ARRAY_SLOT(Nickname, map->nicknames, task->number);
        nickname->serial = nickname->serial ?: ++map->serial;
        text_char(map->out, (char)('A' + (nickname->serial - 1) % 26));
        text_unsigned(map->out, (nickname->serial - 1) / 26, 0);
    }
    text_align(map->out, start, width);
}

static void write_cell(Map *map, u32 cpu, bool has_switched)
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
    write_nickname(map, task, -3);
    text_add(map->out, colour && options->has_colour ? PLAIN : "");
}

/* Returns whether that is a new column of a compact map. */
static bool add_columns(Map *map, u32 cpu, bool is_new)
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

static void write_line(Map *map, const SchedEvent *event, bool is_new_column)
{
    GString *out = map->out;
    const Task *task = event->task;
    text_add(out, "  ");
    FOR_EACH(u32, cpu, map->columns)
        write_cell(map, *cpu, *cpu == event->cpu);
    text_add(out, "  ");
    text_time(out, event->time, 5, false);
    text_add(out, " secs");
    Nickname *nickname = ARRAY_SLOT(Nickname, map->nicknames, task->number);
    if (is_wanted(map, task) && nickname->named != task->comm) {
        nickname->named = task->comm;
        text_char(out, ' ');
        write_nickname(map, task, -2);
        g_string_append_printf(out, " => %s:%d", task->comm, task->tid);
    }
    if (is_new_column)
        g_string_append_printf(out, " (CPU %u)", event->cpu);
    text_char(out, '\n');
}

static void listen_to(void *context, const SchedEvent *event)
{
    Map *map = context;
    if (event->kind != SCHED_SWITCH_IN || !has_column(map, event->cpu))
        return;
    const Task **running = ARRAY_SLOT(const Task *, map->running, event->cpu);
    const bool is_new_column = add_columns(map, event->cpu, !*running);
    *running = event->task;
    if (!is_wanted(map, event->task) && !(event->other && is_wanted(map, event->other)))
        return;
    if (map->view->is_json) {
        text_add(map->out, map->separator);
        map->separator = ",\n";
        text_char(map->out, '{');
        json_text_members(map->out,
                          json_pack("{so si so}", "time_ns", json_count(event->time), "cpu",
                                    (int)event->cpu, "task", task_json(event->task)));
        text_char(map->out, '}');
    } else {
        write_line(map, event, is_new_column);
    }
    terminal_write_if_full(map->view->terminal, map->out);
}

bool sched_map_write(const SchedView *view, const MapOptions *options, GError **error)
{
    g_autoptr(GArray) columns = ARRAY_OF(u32);
    g_autoptr(GArray) running = ARRAY_OF(const Task *);
    g_autoptr(GArray) nicknames = ARRAY_OF(Nickname);
    g_autoptr(GString) out = g_string_new(view->is_json ? "{\"events\":[" : "");
    Map map = {view, options, columns, running, nicknames, .separator = "\n", out};
    add_columns(&map, MAX(sched_cpu_count(view->session), 1) - 1, false);
    if (!schedule_read(view->schedule, view->session, view->filter, listen_to, &map, error))
        return false;
    if (view->is_json) {
        text_add(out, "\n]");
        json_text_members(out, schedule_losses_json(view->schedule));
        text_add(out, "}\n");
    }
    terminal_write(view->terminal, out);
    return true;
}
