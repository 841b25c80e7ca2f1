#include "commands/sched/summary.h"

void sched_summary_init(SchedSummary *summary, bool counts_idle_time)
{
    *summary = (SchedSummary){.counts_idle_time = counts_idle_time,
                              .tasks = ARRAY_OF(TaskSummary),
                              .cpus = ARRAY_OF(CpuSummary)};
}

void sched_summary_clear(SchedSummary *summary)
{
    g_array_unref(summary->tasks);
    g_array_unref(summary->cpus);
}

static TaskSummary *count_switch(SchedSummary *summary, const Task *task)
{
    TaskSummary *row = ARRAY_SLOT(TaskSummary, summary->tasks, task->number);
    row->task = task;
    row->switches++;
    return row;
}

static void add_slice(SchedSummary *summary, const Task *task, u64 end)
{
    const TimeSlice *slice = &task->slice;
    TaskSummary *row = count_switch(summary, task);
    if (!slice->start)
        return;
    stats_add(&row->run, time_between(slice->start, end));
    row->migrations += slice->changed_cpu;
    row->delayed += slice->ready_at ? slice_delay(slice) : 0;
    if (slice->previous_end)
        *(state_is_runnable(slice->previous_state)  ? &row->preempted
          : slice->previous_state.letters[0] == 'D' ? &row->uninterruptible
                                                    : &row->asleep) +=
            time_between(slice->previous_end, slice->start);
}

static void end_idle_period(SchedSummary *summary, CpuSummary *cpu, u64 end)
{
    const u64 length = time_between(cpu->last, end);
    cpu->idle += length;
    if (summary->counts_idle_time && cpu->idle_after)
        stats_add(&count_switch(summary, cpu->idle_after)->run, length);
}

void sched_summary_add(SchedSummary *summary, const SchedEvent *event, bool is_selected)
{
    CpuSummary *cpu = ARRAY_SLOT(CpuSummary, summary->cpus, event->cpu);
    summary->first = summary->first ?: event->time;
    summary->last = event->time;
    /* The task that leaves a CPU at its first switch has been running since the start. */
    cpu->last = cpu->last ?: summary->first;
    if (task_is_idle(event->task) && (cpu->is_idle || !cpu->switches))
        end_idle_period(summary, cpu, event->time);
    else if (is_selected && !summary->counts_idle_time && !task_is_idle(event->task))
        add_slice(summary, event->task, event->time);
    cpu->switches++;
    cpu->last = event->time;
    cpu->is_idle = task_is_idle(event->other);
    cpu->idle_after = is_selected ? event->task : NULL;
}

static int compare_tasks(const void *left, const void *right)
{
    const Task *a = ((const TaskSummary *)left)->task, *b = ((const TaskSummary *)right)->task;
    return a && b ? COMPARE(a->tid, b->tid) : COMPARE(!a, !b);
}

void sched_summary_finish(SchedSummary *summary)
{
    FOR_EACH(CpuSummary, cpu, summary->cpus)
        if (cpu->is_idle)
            end_idle_period(summary, cpu, summary->last);
    guint count = 0;
    FOR_EACH(TaskSummary, row, summary->tasks)
        count += row->task != NULL;
    g_array_sort(summary->tasks, compare_tasks);
    g_array_set_size(summary->tasks, count);
}
