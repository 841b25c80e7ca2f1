#include "profile/sched/schedule.h"

#include "base/text.h"
#include "events/tracepoint/trace_binding.h"

/* A wake-up can come just before its task has gone to sleep, but by no more than this. */
#define EARLIEST_WAKEUP NS_PER_MS

/* Bits of common_flags. */
enum { IN_HARD_IRQ = 0x08, IN_SOFT_IRQ = 0x10 };

/* The slots of a scheduler tracepoint's TraceBinding. Each task has three. */
enum { TASK_TID, TASK_COMM, TASK_PRIORITY, TASK_SLOTS };
enum { SLOT_TASK = 0, SLOT_OTHER = TASK_SLOTS, SLOT_VALUE = 2 * TASK_SLOTS, SLOT_DESTINATION };

#define TASK_AND_RUNNING "pid", "comm", "prio", "common_pid", NULL, NULL

static const TraceSpec specs[] = {
    {"sched:sched_wakeup", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_waking", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_wakeup_new", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_migrate_task", SCHED_MIGRATION, {TASK_AND_RUNNING, "orig_cpu", "dest_cpu"}},
    {"sched:sched_stat_runtime", SCHED_RUNTIME, {TASK_AND_RUNNING, "runtime"}},
    {"sched:sched_switch",
     SCHED_SWITCH,
     {"prev_pid", "prev_comm", "prev_prio", "next_pid", "next_comm", "next_prio", "prev_state"}},
    {"sched:sched_process_fork",
     SCHED_FORK,
     {"child_pid", "child_comm", NULL, "parent_pid", "parent_comm"}},
    {0},
};

bool sched_has_switches(const Session *session)
{
    const u64 needed = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
    return session_has_tracepoint(session, "sched:sched_switch") &&
           (header_sample_type(session->header) & needed) == needed;
}

void schedule_init(Schedule *schedule, Session *session, const Filter *filter)
{
    *schedule = (Schedule){
        .session = session,
        .filter = filter,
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
        **slot = (Task){
            .number = schedule->task_count++, .tid = tid, .pid = -1, .parent = -1, .cpu = -1};
        rename_task(schedule, *slot, bytes_of_string(""));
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

/* The state in which a switch leaves its task. The numbers differ between kernels, so the letters
 * come from the print format. */
static TaskState state_after(Schedule *schedule, const TraceBinding *binding, Bytes raw)
{
    const TraceField *field = &binding->fields[SLOT_VALUE];
    const u64 number = trace_field_number(field, raw);
    TaskState *state = intern(schedule->states, &number, sizeof number);
    if (G_LIKELY(*state->letters))
        return *state;
    g_autoptr(GString) text = g_string_new(NULL);
    if (field->name)
        tracepoint_print_field(binding->tracepoint, field, raw, text);
    const bool is_named =
        text->len && strspn(text->str, G_CSET_A_2_Z G_CSET_a_2_z "|+") == text->len;
    g_strlcpy(state->letters,
              is_named                 ? text->str
              : number || !field->name ? "?"
                                       : "R",
              sizeof state->letters);
    return *state;
}

static void emit(const Schedule *schedule, const SchedEvent *event)
{
    if (filter_admits(schedule->filter, &event->worker->sample))
        schedule->handler(schedule->context, event);
}

static const char *stack_of(const Schedule *schedule, Worker *worker)
{
    return schedule->name_stack ? schedule->name_stack(schedule->naming, worker) : NULL;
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
    task->slice =
        (TimeSlice){.previous_end = event->time,
                    .previous_state = event->state,
                    .previous_stack = task_is_idle(task) ? NULL : stack_of(schedule, event->worker),
                    .preemptor = is_ready && !task_is_idle(event->other) ? event->other : NULL,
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
        event.state = state_after(schedule, binding, raw);
        switch_out(schedule, task, &event);
        event.other = task;
        switch_in(schedule, other, event);
        return;
    }
    const u64 value = trace_binding_number(binding, SLOT_VALUE, raw);
    if (binding->kind == SCHED_WAKEUP) {
        event.is_in_interrupt = task_is_idle(other) || value & (IN_HARD_IRQ | IN_SOFT_IRQ);
        wake(task, (SchedWakeup){.time = event.time,
                                 .task = event.is_in_interrupt ? NULL : other,
                                 .cpu = event.cpu,
                                 .stack = stack_of(schedule, worker)});
    } else if (binding->kind == SCHED_MIGRATION) {
        event.from = (i32)value;
        event.to = (i32)trace_binding_number(binding, SLOT_DESTINATION, raw);
        if (!task->slice.start && task->slice.ready_at)
            task->slice.migrated_at = event.time;
    } else if (binding->kind == SCHED_RUNTIME) {
        event.runtime = value;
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
    /* sched_waking reports the same wake-ups as the first spec, and always runs in the waker. */
    const bool has_waking = session_has_tracepoint(schedule->session, "sched:sched_waking");
    trace_bind_events(has_waking ? specs + 1 : specs, schedule->session->tracepoints,
                      schedule->bindings);
}

static void visit(void *schedule, Worker *worker)
{
    const Record *record = &worker->current->record;
    if (record->type == PERF_RECORD_SAMPLE)
        add_sample(schedule, worker);
    else if (record->type == PERF_RECORD_SWITCH && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        add_switch_in(schedule, worker);
}

Visitor schedule_visitor(Schedule *schedule, SchedHandler *handler, void *context)
{
    schedule->handler = handler;
    schedule->context = context;
    return (Visitor){.context = schedule,
                     .visit = visit,
                     .wants_every_record = true,
                     .skips_completion = true,
                     .is_sequential = true,
                     .prepare = prepare};
}

void schedule_read(Schedule *schedule, SchedHandler *handler, void *context)
{
    const Visitor visitor = schedule_visitor(schedule, handler, context);
    drive_ordered(schedule->session, &visitor);
    schedule->context = NULL;
}
