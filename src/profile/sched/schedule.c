#include "profile/sched/schedule.h"

#include "base/text.h"
#include "system/cpu_list.h"

/* A waker can be quicker than the task that is going to sleep, but not by more than this. */
#define EARLIEST_WAKING NS_PER_MS

void schedule_init(Schedule *schedule, const Session *session)
{
    *schedule = (Schedule){
        session,
        .tasks = g_ptr_array_new(),
        .cpus = ARRAY_OF(SchedCpu),
        .formats = sched_formats_new(session),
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
    g_array_unref(schedule->formats);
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

static Task *find_task(Schedule *schedule, const TaskFields *fields, const Sample *sample,
                       bool is_new)
{
    const i32 tid = (i32)trace_field_number(&fields->tid, sample->raw);
    Task **slot = tid ? intern(schedule->by_tid, &tid, sizeof tid)
                      : &g_array_index(schedule->cpus, SchedCpu, sample->cpu).idle;
    if (!*slot || (*slot)->has_exited || (is_new && tid)) {
        *slot = arena_new(&schedule->arena, Task, 1);
        **slot = (Task){schedule->tasks->len, tid, -1, -1, .cpu = -1};
        rename_task(schedule, *slot, bytes_of_string(""));
        g_ptr_array_add(schedule->tasks, *slot);
    }
    if (fields->comm.name)
        rename_task(schedule, *slot, trace_field_text(&fields->comm, sample->raw));
    if (fields->priority.name)
        (*slot)->priority = (i32)trace_field_number(&fields->priority, sample->raw);
    return *slot;
}

/* A sample's ids are those of the recorder's PID namespace, and a tracepoint's the kernel's own. */
static void learn_of_current(Schedule *schedule, Task *task, const Sample *sample, const char *comm)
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

static void tell(const Schedule *schedule, const SchedEvent *event)
{
    if (filter_admits(schedule->filter, &event->worker->sample))
        schedule->listener(schedule->context, event);
}

static void arrive(Schedule *schedule, Task *task, SchedEvent event)
{
    SchedCpu *cpu = &g_array_index(schedule->cpus, SchedCpu, event.cpu);
    /* If either was running, then it left unseen. */
    if (cpu->current && cpu->current->turn.start && cpu->current->cpu == (i32)event.cpu)
        cpu->current->turn = (Turn){0};
    if (task->turn.start)
        task->turn = (Turn){0};

    Turn *turn = &task->turn;
    if (!turn->ready_at && task->early_waking.time &&
        time_between(task->early_waking.time, turn->left_at) < EARLIEST_WAKING) {
        turn->waking = task->early_waking;
        turn->ready_at = turn->left_at;
    }
    turn->start = event.time;
    turn->is_on_other_cpu = task->cpu >= 0 && task->cpu != (i32)event.cpu;
    task->early_waking = (Waking){0};
    task->cpu = (i32)event.cpu;
    cpu->current = task;
    event.kind = SCHED_ARRIVAL;
    event.task = task;
    tell(schedule, &event);
}

static void leave(Schedule *schedule, Task *task, const SchedEvent *event)
{
    const Task *current = g_array_index(schedule->cpus, SchedCpu, event->cpu).current;
    if (current != task || task->cpu != (i32)event->cpu)
        task->turn = (Turn){0};
    schedule->switches++;
    schedule->gaps += current && !task->turn.start;
    tell(schedule, event);
    const bool is_ready = state_is_runnable(event->state) && !task_is_idle(task);
    task->turn = (Turn){event->time, event->state, .ready_at = is_ready ? event->time : 0};
    task->cpu = (i32)event->cpu;
    task->has_exited = strchr("XZx", event->state.letters[0]) && !task_is_idle(task);
}

static void wake(Task *task, Waking waking)
{
    if (task->turn.start) {
        task->early_waking = waking;
    } else if (!task->turn.ready_at) {
        task->turn.waking = waking;
        task->turn.ready_at = waking.time;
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
    const SchedFormat *format =
        &g_array_index(schedule->formats, SchedFormat, worker->delivery->event->index);
    const Bytes raw = sample->raw;
    if (!format->kind || !raw.size || !has_cpu(schedule, sample))
        return;
    Task *other = find_task(schedule, &format->other, sample, false);
    if (format->kind != SCHED_SWITCH)
        learn_of_current(schedule, other, sample, worker->stacks.thread.comm);
    Task *task = find_task(schedule, &format->task, sample, format->kind == SCHED_FORK);
    SchedEvent event = {format->kind, sample->time, (u32)sample->cpu,
                        task,         other,        .worker = worker};

    if (format->kind == SCHED_SWITCH) {
        learn_of_current(schedule, task, sample, NULL);
        event.state = sched_state(format, raw, schedule->states);
        leave(schedule, task, &event);
        event.other = task;
        arrive(schedule, other, event);
        return;
    }
    if (format->kind == SCHED_WAKEUP) {
        event.is_in_interrupt = task_is_idle(other) || sched_is_in_interrupt(format, raw);
        wake(task, (Waking){event.time, event.is_in_interrupt ? NULL : other, event.cpu});
    } else if (format->kind == SCHED_MIGRATION) {
        event.from = (i32)trace_field_number(&format->from, raw);
        event.to = (i32)trace_field_number(&format->to, raw);
        if (!task->turn.start && task->turn.ready_at)
            task->turn.moved_at = event.time;
    } else if (format->kind == SCHED_RUNTIME) {
        event.runtime = trace_field_number(&format->runtime, raw);
        schedule->has_runtimes = true;
    } else {
        task->parent = other->tid;
    }
    tell(schedule, &event);
}

/* From a PERF_RECORD_SWITCH, which tells of arrivals where only some threads are recorded. */
static void add_arrival(Schedule *schedule, Worker *worker)
{
    const Sample *trailer = &worker->sample;
    schedule->is_partial = true;
    Task **known = intern_find(schedule->by_sampled_tid, &trailer->tid, sizeof trailer->tid);
    /* A new thread has had no sample of its own yet. */
    known = known ?: intern_find(schedule->by_tid, &trailer->tid, sizeof trailer->tid);
    if (known && !(*known)->has_exited && !(*known)->turn.start && has_cpu(schedule, trailer))
        arrive(schedule, *known,
               (SchedEvent){.time = trailer->time, .cpu = (u32)trailer->cpu, .worker = worker});
}

static void prepare(void *context)
{
    Schedule *schedule = context;
    g_array_unref(schedule->formats);
    schedule->formats = sched_formats_new(schedule->session);
}

static void visit(void *schedule, Worker *worker)
{
    const Record *record = &worker->delivery->record;
    if (record->type == PERF_RECORD_SAMPLE)
        add_sample(schedule, worker);
    else if (record->type == PERF_RECORD_SWITCH && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        add_arrival(schedule, worker);
}

Visitor schedule_visitor(Schedule *schedule, const Filter *filter, SchedListener *listener,
                         void *context)
{
    schedule->filter = filter;
    schedule->listener = listener;
    schedule->context = context;
    return (Visitor){schedule,
                     visit,
                     .wants_every_record = true,
                     .wants_unsettled = true,
                     .is_sequential = true,
                     .prepare = prepare};
}

bool schedule_read(Schedule *schedule, Session *session, const Filter *filter,
                   SchedListener *listener, void *context, GError **error)
{
    if (!sched_has_switches(session))
        return fail(error, ERROR_INVALID,
                    "%s has no sched:sched_switch events with times and CPUs (make one with "
                    "'perch sched record')",
                    reader_path(session->reader));
    const Visitor visitor = schedule_visitor(schedule, filter, listener, context);
    drive_ordered(session, &visitor);
    schedule->context = NULL;
    return true;
}
