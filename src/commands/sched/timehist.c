#include "commands/sched/timehist.h"

typedef struct {
    const TimehistOptions *options;
    const Filter *filter;
    TimehistHandler *handler;
    void *context;
    SchedSummary summary;
} Timehist;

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
    if (!cpu->idle_stack)
        return;
    const u64 key[] = {(u64)(cpu - (CpuSummary *)summary->cpus->data), (uintptr_t)cpu->idle_stack};
    IdleStack *row = intern(summary->idle_stack_table, key, sizeof key);
    row->cpu = (u32)key[0];
    row->stack = cpu->idle_stack;
    stats_add(&row->idle, length);
}

/* Called for every switch. Only a selected switch counts for its task. */
static void add_to_summary(SchedSummary *summary, const SchedEvent *event, bool is_selected)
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
    cpu->idle_stack = summary->counts_idle_time && is_selected && cpu->is_idle
                          ? caller_names_text(summary->callers, event->worker)
                          : NULL;
}

static int compare_idle_stacks(const void *left, const void *right)
{
    const IdleStack *a = *(IdleStack *const *)left, *b = *(IdleStack *const *)right;
    return COMPARE(a->cpu, b->cpu) ?: COMPARE(b->idle.total, a->idle.total);
}

static int compare_tasks(const void *left, const void *right)
{
    const Task *a = ((const TaskSummary *)left)->task, *b = ((const TaskSummary *)right)->task;
    return a && b ? COMPARE(a->tid, b->tid) : COMPARE(!a, !b);
}

/* Counts the idle time that lasts to the end, and sorts the tasks and the stacks. */
static void finish_summary(SchedSummary *summary)
{
    FOR_EACH(CpuSummary, cpu, summary->cpus)
        if (cpu->is_idle)
            end_idle_period(summary, cpu, summary->last);
    guint count = 0;
    FOR_EACH(TaskSummary, row, summary->tasks)
        count += row->task != NULL;
    g_array_sort(summary->tasks, compare_tasks);
    g_array_set_size(summary->tasks, count);
    summary->idle_stacks = g_ptr_array_copy(intern_values(summary->idle_stack_table), NULL, NULL);
    g_ptr_array_sort(summary->idle_stacks, compare_idle_stacks);
}

static bool is_selected(const Timehist *timehist, const Task *task)
{
    const GArray *priorities = timehist->options->priorities;
    return filter_selects_thread(timehist->filter, task->comm, task->pid, task->tid) &&
           (!priorities || sorted_ints_have(priorities, task->priority));
}

static bool is_shown(const Timehist *timehist, const SchedEvent *event)
{
    const TimehistOptions *options = timehist->options;
    if (event->kind == SCHED_SWITCH)
        return is_selected(timehist, event->task) &&
               (!options->shows_only_idle || task_is_idle(event->task) ||
                task_is_idle(event->other));
    return ((event->kind == SCHED_WAKEUP && options->shows_wakeups) ||
            (event->kind == SCHED_MIGRATION && options->shows_migrations)) &&
           (is_selected(timehist, event->task) || is_selected(timehist, event->other));
}

static void handle_event(void *context, const SchedEvent *event)
{
    Timehist *timehist = context;
    if (event->kind == SCHED_SWITCH && timehist->options->shows_summary)
        add_to_summary(&timehist->summary, event, is_selected(timehist, event->task));
    if (timehist->options->shows_only_summary || !is_shown(timehist, event))
        return;
    TimehistRow row = {.event = event};
    if (event->kind == SCHED_SWITCH) {
        const TimeSlice *slice = &event->task->slice;
        row.durations[TIMEHIST_WAIT] = known_duration(slice->previous_end, slice->start);
        row.durations[TIMEHIST_DELAY] = task_is_idle(event->task) ? 0 : slice_delay(slice);
        row.durations[TIMEHIST_RUN] = known_duration(slice->start, event->time);
        row.durations[TIMEHIST_PRE_MIGRATION] =
            slice->migrated_at ? known_duration(slice->ready_at, slice->migrated_at) : 0;
        row.callers = caller_names_of(
            timehist->summary.callers,
            timehist->options->shows_stacks && !task_is_idle(event->task) ? event->worker : NULL);
    }
    timehist->handler(timehist->context, &row);
}

SchedSummary timehist_read(Schedule *schedule, const TimehistOptions *options,
                           TimehistHandler *handler, void *context)
{
    Timehist timehist = {
        .options = options,
        .filter = schedule->filter,
        .handler = handler,
        .context = context,
        .summary = {.counts_idle_time = options->shows_only_idle,
                    .tasks = ARRAY_OF(TaskSummary),
                    .cpus = ARRAY_OF(CpuSummary),
                    .idle_stack_table = intern_table_new(sizeof(IdleStack)),
                    .callers = caller_names_new(schedule->session->catalog,
                                                options->shows_stacks ? options->most_frames : 0)}};
    schedule_read(schedule, handle_event, &timehist);
    finish_summary(&timehist.summary);
    return timehist.summary;
}

void sched_summary_clear(SchedSummary *summary)
{
    g_array_unref(summary->tasks);
    g_array_unref(summary->cpus);
    g_ptr_array_unref(summary->idle_stacks);
    intern_table_free(summary->idle_stack_table);
    caller_names_free(summary->callers);
}
