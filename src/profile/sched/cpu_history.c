#include "profile/sched/cpu_history.h"

static void add_stay(CpuHistory *history, const Task *task, TaskState state)
{
    const Turn *turn = &task->turn;
    const Stay stay = {task,         turn->start, history->last, turn_delay(turn),
                       turn->waking, state,       (u32)task->cpu};
    if (!task_is_idle(task) && stay.start && stay.start <= stay.end)
        g_array_append_val(history->stays, stay);
}

static void listen(void *context, const SchedEvent *event)
{
    CpuHistory *history = context;
    history->last = event->time;
    if (event->kind == SCHED_SWITCH)
        add_stay(history, event->task, event->state);
}

const Visitor *cpu_history_init(CpuHistory *history, const Session *session, const Filter *filter)
{
    *history = (CpuHistory){0};
    if (!sched_has_switches(session))
        return NULL;
    history->stays = ARRAY_OF(Stay);
    schedule_init(&history->schedule, session);
    history->visitor = schedule_visitor(&history->schedule, filter, listen, history);
    return &history->visitor;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const Stay *)a)->start, ((const Stay *)b)->start);
}

const GArray *cpu_history_finish(CpuHistory *history)
{
    if (!history->stays)
        return NULL;
    FOR_EACH(SchedCpu, cpu, history->schedule.cpus) {
        const Task *task = cpu->current;
        if (task && schedule_follows(&history->schedule, task) &&
            filter_admits(history->schedule.filter, &(Sample){.pid = task->pid,
                                                              .tid = task->tid,
                                                              .cpu = task->cpu,
                                                              .time = history->last}) &&
            cpu == &g_array_index(history->schedule.cpus, SchedCpu, task->cpu))
            add_stay(history, task, (TaskState){0});
    }
    g_array_sort(history->stays, compare_starts);
    return history->stays->len ? history->stays : NULL;
}

void cpu_history_clear(CpuHistory *history)
{
    g_clear_pointer(&history->stays, g_array_unref);
    schedule_clear(&history->schedule);
}
