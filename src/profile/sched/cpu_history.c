#include "profile/sched/cpu_history.h"

static void add_slice(CpuHistory *history, const Task *task, TaskState state)
{
    const TimeSlice *slice = &task->slice;
    const CpuSlice finished = {.task = task,
                               .start = slice->start,
                               .end = history->last,
                               .delay = slice_delay(slice),
                               .blocked_at = slice_blocked_at(slice),
                               .left_in = slice->previous_stack,
                               .wakeup = slice->wakeup,
                               .preemptor = slice->preemptor,
                               .end_state = state,
                               .cpu = (u32)task->cpu};
    if (finished.start && finished.start <= finished.end)
        g_array_append_val(history->slices, finished);
}

static void add_idle_time(CpuHistory *history, const Task *idle, u32 cpu)
{
    const bool is_first_switch = !g_array_index(history->schedule.cpus, SchedCpu, cpu).current;
    if ((idle->slice.start || is_first_switch) && idle->slice.start <= history->last)
        ARRAY_ADD(IdleTime, history->idle_times, .start = idle->slice.start, .end = history->last,
                  .cpu = cpu);
}

static void note_first_task(CpuHistory *history, const SchedEvent *event)
{
    const bool is_switch = event->kind == SCHED_SWITCH;
    *ARRAY_SLOT(CpuSlice, history->first_slices, event->cpu) =
        (CpuSlice){.task = is_switch ? event->task : event->other,
                   .end = is_switch ? event->time : 0,
                   .delay = UNKNOWN_DURATION,
                   .end_state = event->state,
                   .cpu = event->cpu};
}

static void handle_event(void *context, const SchedEvent *event)
{
    CpuHistory *history = context;
    history->last = event->time;
    if (!g_array_index(history->schedule.cpus, SchedCpu, event->cpu).current)
        note_first_task(history, event);
    if (event->kind != SCHED_SWITCH)
        return;
    if (task_is_idle(event->task))
        add_idle_time(history, event->task, event->cpu);
    else
        add_slice(history, event->task, event->state);
}

const Visitor *cpu_history_init(CpuHistory *history, Session *session, const Filter *filter)
{
    *history = (CpuHistory){0};
    if (!sched_has_switches(session))
        return NULL;
    history->slices = ARRAY_OF(CpuSlice);
    history->first_slices = ARRAY_OF(CpuSlice);
    history->idle_times = ARRAY_OF(IdleTime);
    schedule_init(&history->schedule, session, filter);
    history->visitor = schedule_visitor(&history->schedule, handle_event, history);
    return &history->visitor;
}

void cpu_history_extend(CpuHistory *history, u64 first, u64 last)
{
    const Schedule *schedule = &history->schedule;
    /* Only a recording with every switch shows that there was none earlier. */
    if (!history->slices || schedule->is_partial || schedule->gaps ||
        record_stats_lost(&schedule->session->stats))
        return;
    history->last = last;
    FOR_EACH(CpuSlice, slice, history->first_slices) {
        const bool has_switched = slice->end;
        slice->start = first;
        slice->end = slice->end ?: last;
        if (!slice->task || slice->start >= slice->end)
            continue;
        if (!task_is_idle(slice->task))
            g_array_append_vals(history->slices, slice, 1);
        else if (!has_switched)
            ARRAY_ADD(IdleTime, history->idle_times, .end = last, .cpu = slice->cpu);
    }
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const CpuSlice *)a)->start, ((const CpuSlice *)b)->start);
}

const GArray *cpu_history_finish(CpuHistory *history)
{
    if (!history->slices)
        return NULL;
    FOR_EACH(SchedCpu, cpu, history->schedule.cpus) {
        const Task *task = cpu->current;
        if (!task || !schedule_records_task(&history->schedule, task))
            continue;
        const Sample last = {
            .pid = task->pid, .tid = task->tid, .cpu = task->cpu, .time = history->last};
        if (!filter_admits_trailer(history->schedule.filter, &last) ||
            cpu != &g_array_index(history->schedule.cpus, SchedCpu, task->cpu))
            continue;
        if (!task_is_idle(task))
            add_slice(history, task, (TaskState){0});
        /* A recording of only some threads sees a CPU become idle, and never sees that end. */
        else if (history->idle_times->len)
            add_idle_time(history, task, (u32)task->cpu);
    }
    g_array_sort(history->slices, compare_starts);
    return history->slices->len ? history->slices : NULL;
}

void cpu_history_clear(CpuHistory *history)
{
    if (!history->slices)
        return;
    g_array_unref(history->slices);
    g_array_unref(history->first_slices);
    g_array_unref(history->idle_times);
    schedule_clear(&history->schedule);
}
