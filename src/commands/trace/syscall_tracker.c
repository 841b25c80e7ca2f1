#include "commands/trace/syscall_tracker.h"

#include "commands/trace/capture/captures.h"
#include "commands/trace/capture/syscall_events.h"
#include "engine/driver.h"
#include "events/tracepoint/trace_binding.h"

enum { SYS_ENTER = 1, SYS_EXIT, STAT_RUNTIME };
enum { NUMBER, ARGUMENTS, RESULT = ARGUMENTS };
enum { RUNTIME, CHARGED_TID };

static const TraceSpec specs[] = {
    {"raw_syscalls:sys_enter", SYS_ENTER, {"id", "args"}},
    {"raw_syscalls:sys_exit", SYS_EXIT, {"id", "ret"}},
    {"sched:sched_stat_runtime", STAT_RUNTIME, {"runtime", "pid"}},
    {0},
};

typedef struct {
    TraceBinding binding;
    Capture capture;
} BoundEvent;

typedef struct {
    Session *session;
    const TrackerOptions *options;
    const TrackerHandlers *handlers;
    SyscallTable *tables[2]; /* the second is for 32-bit programs */
    GArray *events;          /* by event */
    const Arch *arch;        /* may be NULL */
    bool is_64_bit, is_x86_64;
    bool returns_by_cx; /* `syscall` has been seen to leave its return address in cx */
} SyscallTracker;

static void prepare(void *context)
{
    const SyscallTracker *tracker = context;
    const Session *session = tracker->session;
    const bool has_entries = session_has_tracepoint(session, "raw_syscalls:sys_enter");
    g_array_set_size(tracker->events, 0);
    for (u32 event = 0; event < session->header->events->len; event++) {
        const Tracepoint *tracepoint = session_tracepoint(session, event);
        BoundEvent bound = {.binding = trace_bind(specs, tracepoint)};
        if (event < tracker->options->own_events)
            bound.binding.kind = 0;
        else if (has_entries)
            bound.capture = capture_bind(tracepoint);
        g_array_append_val(tracker->events, bound);
    }
}

static void emit_call(const SyscallTracker *tracker, Tracee *tracee, Worker *worker)
{
    tracee_attach_strings(tracee);
    if (tracker->options->names_descriptors && tracee->call.end)
        fd_table_apply_exit(tracee->process->descriptors, &tracee->call);
    tracker->handlers->on_call(tracker->handlers->context, tracee, worker);
    tracee_end_call(tracee);
}

static void abandon_call(const SyscallTracker *tracker, Tracee *tracee)
{
    if (tracee && tracee->call.syscall)
        emit_call(tracker, tracee, NULL);
}

static Cursor arguments_of(const BoundEvent *bound, const Sample *sample)
{
    const TraceField *field = &bound->binding.fields[ARGUMENTS];
    return cursor_over(trace_field_bytes(field, sample->raw), field->swap);
}

/* The kernel takes the first two arguments of int $0x80 from bx and cx, and of the syscall
 * instruction from di and si. If both pairs match, cx decides: syscall overwrites cx with its
 * return address, unless FRED is on. */
static bool came_by_int80(SyscallTracker *tracker, const BoundEvent *bound, const Sample *sample)
{
    const SampleRegisters *registers = &sample->user_registers;
    u64 cx, si, di, ip;
    if (!tracker->is_x86_64 || !sample_register(registers, CALL_CX, &cx) ||
        !sample_register(registers, CALL_SI, &si) || !sample_register(registers, CALL_DI, &di) ||
        !sample_register(registers, CALL_IP, &ip))
        return false;
    if (bound->binding.kind == SYS_EXIT)
        return tracker->returns_by_cx && cx != ip;
    Cursor values = arguments_of(bound, sample);
    const u64 first = cursor_u64(&values), second = cursor_u64(&values);
    if (first != di || second != si)
        return true;
    tracker->returns_by_cx |= cx == ip;
    return tracker->returns_by_cx && cx != ip && second == cx;
}

static const Syscall *syscall_of(SyscallTracker *tracker, const BoundEvent *bound,
                                 const Tracee *tracee, const Sample *sample)
{
    const u32 number = (u32)trace_binding_number(&bound->binding, NUMBER, sample->raw);
    const Syscall *usual = syscall_table_find(tracker->tables[tracee->process->is_compat], number),
                  *begun = tracee->call.syscall;
    const bool ends = bound->binding.kind == SYS_EXIT;
    /* The registers are those of the new program by the end of an exec. */
    if (tracee->process->is_compat || (ends && (usual == begun || usual->executes)))
        return usual;
    return (ends && begun && begun->is_32_bit) || came_by_int80(tracker, bound, sample)
               ? syscall_table_find(tracker->tables[true], number)
               : usual;
}

static void handle_sys_enter(SyscallTracker *tracker, const BoundEvent *bound, Tracee *tracee,
                             const Sample *sample)
{
    abandon_call(tracker, tracee);
    Call *call = &tracee->call;
    const Syscall *syscall = syscall_of(tracker, bound, tracee, sample);
    *call = (Call){.syscall = syscall, .start = sample->time, .cpu = sample->cpu};
    Cursor values = arguments_of(bound, sample);
    const size_t size =
        cursor_left(&values) < MOST_ARGUMENTS * sizeof(u64) ? sizeof(u32) : sizeof(u64);
    u64 registers[MOST_ARGUMENTS];
    for (u32 i = 0; i < MOST_ARGUMENTS; i++)
        registers[i] = narrow(cursor_unsigned(&values, size), syscall->is_32_bit ? 32 : 64, false);
    for (u32 i = 0; i < syscall->parameter_count; i++) {
        const u64 *own = &registers[syscall->parameters[i].first_register];
        call->arguments[i] = own[0] | (syscall->parameters[i].is_pair ? own[1] << 32 : 0);
        char *name = syscall->parameters[i].format == AS_FD
                         ? fd_table_name(tracee->process->descriptors, (i32)call->arguments[i])
                         : NULL;
        call->texts[i] = name ? g_ref_string_acquire(name) : NULL;
    }
    capture_stack(tracee, ON_ENTRY, sample, tracker->arch);
    fd_table_apply_entry(tracee->process->descriptors, call);
    if (syscall->never_returns)
        emit_call(tracker, tracee, NULL);
}

static void handle_sys_exit(SyscallTracker *tracker, const BoundEvent *bound, Tracee *tracee,
                            Worker *worker)
{
    const Sample *sample = &worker->sample;
    Call *call = &tracee->call;
    /* After a signal handler, or a call that seccomp refused, the kernel has lost the number. */
    const bool lacks_number = (i32)trace_binding_number(&bound->binding, NUMBER, sample->raw) == -1;
    const Syscall *syscall = syscall_of(tracker, bound, tracee, sample);
    if (call->syscall && call->syscall != syscall && !lacks_number && !call->syscall->executes)
        abandon_call(tracker, tracee);
    if (!call->syscall && (lacks_number || syscall->never_returns))
        return;
    if (!call->syscall)
        *call = (Call){.syscall = syscall, .cpu = sample->cpu};
    call->end = sample->time;
    call->result = (i64)trace_binding_number(&bound->binding, RESULT, sample->raw);
    if (call->syscall->is_32_bit)
        call->result = (i32)call->result;
    capture_stack(tracee, ON_EXIT, sample, tracker->arch);
    emit_call(tracker, tracee, worker);
}

static void emit_event(const SyscallTracker *tracker, const TraceBinding *binding, Tracee *tracee,
                       Worker *worker)
{
    const Attr *attr = &worker->event->attr;
    const Bytes raw = worker->sample.raw;
    OtherEvent event = {.worker = worker};
    if (binding->kind == STAT_RUNTIME) {
        event.kind = OTHER_RUNTIME;
        /* One CPU may charge a task that runs on another. */
        if (trace_binding_number(binding, CHARGED_TID, raw) ==
            trace_field_number(&binding->tid, raw))
            event.runtime = trace_binding_number(binding, RUNTIME, raw);
    } else if (attr->type == PERF_TYPE_SOFTWARE && attr->sample_type & PERF_SAMPLE_ADDR) {
        event.kind = attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN   ? OTHER_MINOR_FAULT
                     : attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? OTHER_MAJOR_FAULT
                                                                     : OTHER_PLAIN;
    }
    tracker->handlers->on_event(tracker->handlers->context, tracee, &event);
}

static void visit_sample(SyscallTracker *tracker, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const BoundEvent *bound = &g_array_index(tracker->events, BoundEvent, worker->event->index);
    if (tracker->options->hidden_pids &&
        sorted_ints_have(tracker->options->hidden_pids, sample->pid))
        return;
    /* Threads of other PID namespaces all have the id 0, so use the kernel's own id, negated. */
    const i32 outer =
        sample->tid > 0 || !bound->binding.tid.name
            ? 0
            : (i32)(trace_field_number(&bound->binding.tid, sample->raw) & G_MAXINT32);
    Tracee *tracee = tracees_find(tracker->options->tracees, outer ? -outer : sample->pid,
                                  outer ? -outer : sample->tid);
    if (bound->binding.kind != SYS_EXIT || !tracee->comm || !tracee->call.syscall ||
        tracee->call.syscall->executes)
        tracee->comm = outer ? NULL : worker->stacks.thread.comm;
    tracee->cgroup = sample->cgroup;
    if (tracker->handlers->on_call_sample &&
        (bound->binding.kind == SYS_ENTER || bound->binding.kind == SYS_EXIT))
        tracker->handlers->on_call_sample(tracker->handlers->context, tracee, worker);
    if (bound->binding.kind == SYS_ENTER)
        handle_sys_enter(tracker, bound, tracee, sample);
    else if (bound->binding.kind == SYS_EXIT)
        handle_sys_exit(tracker, bound, tracee, worker);
    else if (bound->capture.binding.kind)
        capture_apply(&bound->capture, tracee, sample->raw);
    else
        emit_event(tracker, &bound->binding, tracee, worker);
}

static int compare_starts(const void *a, const void *b)
{
    const Tracee *one = a, *other = b;
    return COMPARE(one->call.start, other->call.start) ?: COMPARE(one->tid, other->tid);
}

static void abandon_all_calls(const SyscallTracker *tracker)
{
    g_autoptr(GList) tracees =
        g_list_sort(g_hash_table_get_values(tracker->options->tracees->threads), compare_starts);
    for (GList *link = tracees; link; link = link->next) {
        abandon_call(tracker, link->data);
        tracee_end_call(link->data);
    }
}

static void visit(void *context, Worker *worker)
{
    SyscallTracker *tracker = context;
    const Record *record = &worker->current->record;
    Tracees *tracees = tracker->options->tracees;
    LostRecord lost;
    TaskRecord task;
    if (G_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
        visit_sample(tracker, worker);
    } else if (record_reports_lost_samples(record) && record_decode_lost(record, &lost)) {
        /* After a loss, a thread's next exit may belong to another call. */
        abandon_all_calls(tracker);
        tracees_forget_descriptors(tracees);
        tracker->handlers->on_loss(tracker->handlers->context, lost.count);
    } else {
        if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task)) {
            abandon_call(tracker, tracees_look_up(tracees, task.tid));
            if (tracker->handlers->on_exit)
                tracker->handlers->on_exit(tracker->handlers->context, task.tid);
        }
        tracees_apply(tracees, record, tracker->is_64_bit);
    }
}

static bool flush(void *context, G_GNUC_UNUSED Worker *worker)
{
    const TrackerHandlers *handlers = ((const SyscallTracker *)context)->handlers;
    return handlers->flush(handlers->context);
}

void syscall_tracker_run(Session *session, const TrackerOptions *options,
                         const TrackerHandlers *handlers)
{
    g_autoptr(SyscallTable) native = syscall_table_new(session->machine, false);
    g_autoptr(SyscallTable) compat = syscall_table_new(session->machine, true);
    g_autoptr(GArray) events = ARRAY_OF(BoundEvent);
    SyscallTracker tracker = {.session = session,
                              .options = options,
                              .handlers = handlers,
                              .tables = {native, compat},
                              .events = events,
                              .arch = arch_named(session->machine, false),
                              .is_64_bit = arch_name_is_64_bit(session->machine),
                              .is_x86_64 = str_equal(session->machine, "x86_64")};
    drive_ordered(session, &(Visitor){.context = &tracker,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = true,
                                      .is_sequential = true,
                                      .prepare = prepare});
    abandon_all_calls(&tracker);
}
