#include "profile/sched/schedule.h"

#include "base/text.h"
#include "system/cpu_list.h"

/* A wake-up can come just before its task has gone to sleep, but by no more than this. */
#define EARLIEST_WAKEUP NS_PER_MS

void schedule_init(Schedule *schedule, const Session *session)
{
    *schedule = (Schedule){
        .session = session,
        .tasks = g_ptr_array_new(),
        .cpus = ARRAY_OF(SchedCpu),
        .bindings = ARRAY_OF(TraceBinding),
        .by_tid = intern_table_new(sizeof(Task *)),
        .by_sampled_tid = intern_table_new(sizeof(Task *)),
        .comms = intern_table_new(sizeof(char *)),
        .states = intern_table_new(sizeof(TaskState)),
    };
}

void schedule_clear(Schedule *schedule)
{
    if (!schedule->tasks)
        return;
    g_ptr_array_unref(schedule->tasks);
    g_array_unref(schedule->cpus);
    g_array_unref(schedule->bindings);
    intern_table_free(schedule->by_tid);
    intern_table_free(schedule->by_sampled_tid);
    intern_table_free(schedule->comms);
    intern_table_free(schedule->states);
    arena_clear(&schedule->arena);
}

static void rename_task(Schedule *schedule, Task *task, Bytes name)
{
    if (task->raw_comm.data && bytes_equal(name, task->raw_comm))
        return;
    const char **printable = intern(schedule->comms, name.data, name.size);
    task->raw_comm = intern_key(schedule->comms, printable);
    *printable = *printable ?: text_printable(&schedule->arena, (const char *)task->raw_comm.data);
    task->comm = *printable;
}

static Task *find_task(Schedule *schedule, const TraceField *fields, const Sample *sample,
                       bool is_new)
{
    const i32 tid = (i32)trace_field_number(&fields[TASK_TID], sample->raw);
    Task **slot = tid ? intern(schedule->by_tid, &tid, sizeof tid)
                      : &g_array_index(schedule->cpus, SchedCpu, sample->cpu).idle;
    if (!*slot || (*slot)->has_exited || (is_new && tid)) {
        *slot = arena_new(&schedule->arena, Task, 1);
        **slot =
            (Task){.number = schedule->tasks->len, .tid = tid, .pid = -1, .parent = -1, .cpu = -1};
        rename_task(schedule, *slot, bytes_of_string(""));
        g_ptr_array_add(schedule->tasks, *slot);
    }
    if (fields[TASK_COMM].name)
        rename_task(schedule, *slot, trace_field_text(&fields[TASK_COMM], sample->raw));
    if (fields[TASK_PRIORITY].name)
        (*slot)->priority = (i32)trace_field_number(&fields[TASK_PRIORITY], sample->raw);
    return *slot;
}

/* Links the running task to its sample's ids and name. A sample has the ids of the recorder's PID
 * namespace, while a tracepoint's fields have the kernel's global ids. */
static void update_running_task(Schedule *schedule, Task *task, const Sample *sample,
                                const char *comm)
{
    if (task_is_idle(task))
        return;
    task->was_sampled = true;
    if (sample->tid == task->tid)
        task->pid = sample->pid;
    *(Task **)intern(schedule->by_sampled_tid, &sample->tid, sizeof sample->tid) = task;
    if (comm && sample->tid > 0 && (!*task->comm || !g_str_has_prefix(comm, task->comm)))
        rename_task(schedule, task,
                    bytes_of_string(model_raw_comm(schedule->session->model, comm)));
}

static void emit(const Schedule *schedule, const SchedEvent *event)
{
    if (filter_admits(schedule->filter, &event->worker->sample))
        schedule->handler(schedule->context, event);
}

static void switch_in(Schedule *schedule, Task *task, SchedEvent event)
{
    SchedCpu *cpu = &g_array_index(schedule->cpus, SchedCpu, event.cpu);
    /* If this CPU's task or the new task still seems to be running, its switch-out was lost. */
    if (cpu->current && cpu->current->slice.start && cpu->current->cpu == (i32)event.cpu)
        cpu->current->slice = (TimeSlice){0};
    if (task->slice.start)
        task->slice = (TimeSlice){0};

    TimeSlice *slice = &task->slice;
    if (!slice->ready_at && task->early_wakeup.time &&
        time_between(task->early_wakeup.time, slice->previous_end) < EARLIEST_WAKEUP) {
        slice->wakeup = task->early_wakeup;
        slice->ready_at = slice->previous_end;
    }
    slice->start = event.time;
    slice->changed_cpu = task->cpu >= 0 && task->cpu != (i32)event.cpu;
    task->early_wakeup = (SchedWakeup){0};
    task->cpu = (i32)event.cpu;
    cpu->current = task;
    event.kind = SCHED_SWITCH_IN;
    event.task = task;
    emit(schedule, &event);
}

static void switch_out(Schedule *schedule, Task *task, const SchedEvent *event)
{
    const Task *current = g_array_index(schedule->cpus, SchedCpu, event->cpu).current;
    if (current != task || task->cpu != (i32)event->cpu)
        task->slice = (TimeSlice){0};
    schedule->switches++;
    schedule->gaps += current && !task->slice.start;
    emit(schedule, event);
    const bool is_ready = state_is_runnable(event->state) && !task_is_idle(task);
    task->slice = (TimeSlice){.previous_end = event->time,
                              .previous_state = event->state,
                              .ready_at = is_ready ? event->time : 0};
    task->cpu = (i32)event->cpu;
    task->has_exited = strchr("XZx", event->state.letters[0]) && !task_is_idle(task);
}

static void wake(Task *task, SchedWakeup wakeup)
{
    if (task->slice.start) {
        task->early_wakeup = wakeup;
    } else if (!task->slice.ready_at) {
        task->slice.wakeup = wakeup;
        task->slice.ready_at = wakeup.time;
    }
}

static bool has_cpu(Schedule *schedule, const Sample *sample)
{
    if (sample->cpu < 0 || sample->cpu >= MOST_CPUS)
        return false;
    g_array_set_size(schedule->cpus, MAX(schedule->cpus->len, (guint)sample->cpu + 1));
    return true;
}

static void add_sample(Schedule *schedule, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const TraceBinding *binding =
        &g_array_index(schedule->bindings, TraceBinding, worker->current->event->index);
    const Bytes raw = sample->raw;
    if (!binding->kind || !raw.size || !has_cpu(schedule, sample))
        return;
    Task *other = find_task(schedule, &binding->fields[SLOT_OTHER], sample, false);
    if (binding->kind != SCHED_SWITCH)
        update_running_task(schedule, other, sample, worker->stacks.thread.comm);
    Task *task =
        find_task(schedule, &binding->fields[SLOT_TASK], sample, binding->kind == SCHED_FORK);
    SchedEvent event = {.kind = (SchedKind)binding->kind,
                        .time = sample->time,
                        .cpu = (u32)sample->cpu,
                        .task = task,
                        .other = other,
                        .worker = worker};

    if (binding->kind == SCHED_SWITCH) {
        update_running_task(schedule, task, sample, NULL);
        event.state = sched_state(binding, raw, schedule->states);
        switch_out(schedule, task, &event);
        event.other = task;
        switch_in(schedule, other, event);
        return;
    }
    if (binding->kind == SCHED_WAKEUP) {
        event.is_in_interrupt = task_is_idle(other) || sched_is_in_interrupt(binding, raw);
        wake(task, (SchedWakeup){.time = event.time,
                                 .task = event.is_in_interrupt ? NULL : other,
                                 .cpu = event.cpu});
    } else if (binding->kind == SCHED_MIGRATION) {
        event.from = (i32)trace_binding_number(binding, SLOT_VALUE, raw);
        event.to = (i32)trace_binding_number(binding, SLOT_DESTINATION, raw);
        if (!task->slice.start && task->slice.ready_at)
            task->slice.migrated_at = event.time;
    } else if (binding->kind == SCHED_RUNTIME) {
        event.runtime = trace_binding_number(binding, SLOT_VALUE, raw);
        schedule->has_runtimes = true;
    } else {
        task->parent = other->tid;
    }
    emit(schedule, &event);
}

/* Where only some threads are recorded, a switch-in shows only as a PERF_RECORD_SWITCH. */
static void add_switch_in(Schedule *schedule, Worker *worker)
{
    const Sample *trailer = &worker->sample;
    schedule->is_partial = true;
    Task **known = intern_find(schedule->by_sampled_tid, &trailer->tid, sizeof trailer->tid);
    /* A new thread has had no sample of its own yet. */
    known = known ?: intern_find(schedule->by_tid, &trailer->tid, sizeof trailer->tid);
    if (known && !(*known)->has_exited && !(*known)->slice.start && has_cpu(schedule, trailer))
        switch_in(schedule, *known,
                  (SchedEvent){.time = trailer->time, .cpu = (u32)trailer->cpu, .worker = worker});
}

static void prepare(void *context)
{
    const Schedule *schedule = context;
    sched_bind_events(schedule->session, schedule->bindings);
}

static void visit(void *schedule, Worker *worker)
{
    const Record *record = &worker->current->record;
    if (record->type == PERF_RECORD_SAMPLE)
        add_sample(schedule, worker);
    else if (record->type == PERF_RECORD_SWITCH && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        add_switch_in(schedule, worker);
}

Visitor schedule_visitor(Schedule *schedule, const Filter *filter, SchedHandler *handler,
                         void *context)
{
    schedule->filter = filter;
    schedule->handler = handler;
    schedule->context = context;
    return (Visitor){.context = schedule,
                     .visit = visit,
                     .wants_every_record = true,
                     .skips_completion = true,
                     .is_sequential = true,
                     .prepare = prepare};
}

bool schedule_read(Schedule *schedule, Session *session, const Filter *filter,
                   SchedHandler *handler, void *context, GError **error)
{
    if (!sched_has_switches(session))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no sched:sched_switch events with times and CPUs (make one with "
                    "'perch sched record')",
                    reader_path(session->reader));
    const Visitor visitor = schedule_visitor(schedule, filter, handler, context);
    drive_ordered(session, &visitor);
    schedule->context = NULL;
    return true;
}
