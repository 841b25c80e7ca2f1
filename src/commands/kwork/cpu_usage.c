#include "commands/kwork/cpu_usage.h"

#include "base/text.h"

/* NULL for a CPU that -C leaves out. */
static CpuUsage *cpu_usage(Usage *usage, u32 number, u64 time)
{
    usage->first = usage->first ?: time;
    if (usage->filter->cpus && !sorted_ints_have(usage->filter->cpus, (int)number))
        return NULL;
    CpuUsage *cpu = ARRAY_SLOT(CpuUsage, usage->cpus, number);
    cpu->is_seen = true;
    return cpu;
}

static void add_interrupt(void *context, const WorkRun *run)
{
    Usage *usage = context;
    CpuUsage *cpu = cpu_usage(usage, run->cpu, run->start);
    if (!cpu)
        return;
    const u64 length =
        saturating_subtract(admitted_length(usage->filter, run->start, run->end), run->in_irqs);
    *(run->work->class == WORK_IRQ ? &cpu->irq : &cpu->softirq) += length;
    cpu->interrupted += length;
    if (!cpu->has_switched && !cpu->first_seen.comm) {
        const i32 tid = (i32)MAX(run->by->task, 0);
        const char *comm = tid ? run->by->worker->stacks.thread.comm : "swapper";
        cpu->first_seen =
            (TaskUsage){.comm = arena_strdup(&usage->schedule.arena, comm ?: ""), .tid = tid};
    }
}

static void charge(Usage *usage, CpuUsage *cpu, TaskUsage *task, u64 start, u64 end)
{
    const u64 length =
        saturating_subtract(admitted_length(usage->filter, start, end), cpu->interrupted);
    task->runtime += length;
    *(task->tid ? &cpu->busy : &cpu->idle) += length;
}

static TaskUsage *task_usage(const Usage *usage, const Task *task)
{
    TaskUsage *row = ARRAY_SLOT(TaskUsage, usage->tasks, task->number);
    row->comm = task->comm;
    row->tid = task->tid;
    return row;
}

static void add_switch(void *context, const SchedEvent *event)
{
    Usage *usage = context;
    CpuUsage *cpu = cpu_usage(usage, event->cpu, event->time);
    if (cpu && event->kind == SCHED_SWITCH) {
        /* The task that leaves a CPU at its first switch has been running since the start. */
        const bool is_first = !cpu->has_switched && !usage->schedule.is_partial;
        if (event->task->slice.start || is_first)
            charge(usage, cpu, task_usage(usage, event->task),
                   event->task->slice.start ?: usage->first, event->time);
    } else if (cpu && event->kind == SCHED_SWITCH_IN) {
        cpu->running = event->task;
        cpu->since = event->time;
        cpu->interrupted = 0;
        cpu->has_switched = true;
    }
}

static void charge_last_slices(Usage *usage)
{
    const u64 last = usage->works.last;
    g_array_set_size(usage->tasks, usage->schedule.task_count);
    FOR_EACH(CpuUsage, cpu, usage->cpus) {
        if (cpu->running && schedule_records_task(&usage->schedule, cpu->running)) {
            charge(usage, cpu, task_usage(usage, cpu->running), cpu->since, last);
        } else if (!cpu->has_switched && cpu->first_seen.comm && !usage->schedule.is_partial) {
            charge(usage, cpu, &cpu->first_seen, usage->first, last);
            g_array_append_val(usage->tasks, cpu->first_seen);
        }
    }
}

static int compare_tasks(const void *left, const void *right, void *order)
{
    const TaskUsage *a = left, *b = right;
    return key_list_compare(order, (u64[]){a->runtime, a->runtime, ~(u64)a->tid},
                            (u64[]){b->runtime, b->runtime, ~(u64)b->tid});
}

void usage_read(Usage *usage, WorkQuery query, KeyList order)
{
    *usage =
        (Usage){.tasks = ARRAY_OF(TaskUsage), .cpus = ARRAY_OF(CpuUsage), .filter = query.filter};
    /* A slice counts for its part in --time, so the switches outside that are needed too. */
    schedule_init(&usage->schedule, query.session, &usage->no_filter);
    const Visitor switches = schedule_visitor(&usage->schedule, add_switch, usage);
    const char *name = g_steal_pointer(&query.name);
    query.classes &= ~BIT(WORK_QUEUED);
    query.filter = &usage->no_filter;
    query.also_visit = &switches;
    query.on_run = add_interrupt;
    query.context = usage;
    usage->works = works_read(&query);
    usage->span = admitted_length(usage->filter, usage->first, usage->works.last);
    charge_last_slices(usage);

    guint kept = 0;
    FOR_EACH(TaskUsage, task, usage->tasks)
        if (task->runtime && (!name || str_equal(name, task->comm)))
            g_array_index(usage->tasks, TaskUsage, kept++) = *task;
    g_array_set_size(usage->tasks, kept);
    key_list_add(&order, USAGE_RUNTIME);
    g_array_sort_with_data(usage->tasks, compare_tasks, &order);
}

void usage_clear(Usage *usage)
{
    g_array_unref(usage->tasks);
    g_array_unref(usage->cpus);
    schedule_clear(&usage->schedule);
    works_clear(&usage->works);
}
