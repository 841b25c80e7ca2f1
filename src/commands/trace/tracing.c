#include "commands/trace/tracing.h"

#include "commands/trace/syscall_events.h"
#include "engine/driver.h"

typedef enum {
    EVENT_OTHER,
    EVENT_ENTERS,
    EVENT_LEAVES,
    EVENT_BRINGS_STRINGS,
    EVENT_BRINGS_PATH
} Part;

typedef struct {
    TraceField text, address;
} StringFields;

typedef struct {
    Part part;
    Happening happening;
    TraceField tid, number, values;
    StringFields strings[MOST_ARGUMENTS];
    u32 string_count;
} Plan;

typedef struct {
    Session *session;
    const TracingOptions *options;
    const TraceListener *listener;
    SyscallTable *tables[2]; /* the second is for 32-bit programs */
    GArray *plans;           /* by event */
    bool is_64_bit, is_x86_64;
    bool *returns_by_cx; /* the syscall instruction was seen to leave its address there */
} Tracing;

/* A string "__NAME_val" is a copy of what the field NAME points at. */
static void plan_strings(Plan *plan, const Tracepoint *tracepoint)
{
    const TraceField path = tracepoint_field(tracepoint, "pathname");
    plan->part = path.is_string ? EVENT_BRINGS_PATH : EVENT_BRINGS_STRINGS;
    if (path.is_string)
        plan->strings[plan->string_count++] =
            (StringFields){path, tracepoint_field(tracepoint, "uptr")};
    FOR_EACH(TraceField, field, tracepoint->fields) {
        if (!g_pattern_match_simple("__*_val", field->name) || plan->string_count == MOST_ARGUMENTS)
            continue;
        g_autofree char *name =
            g_strndup(field->name + strlen("__"), strlen(field->name) - strlen("___val"));
        plan->strings[plan->string_count++] =
            (StringFields){*field, tracepoint_field(tracepoint, name)};
    }
}

static Plan plan_for(const Tracing *tracing, const Event *event)
{
    const Tracepoint *tracepoint = session_tracepoint(tracing->session, event->index);
    const Attr *attr = &event->attr;
    Plan plan = {0};
    if (attr->type == PERF_TYPE_SOFTWARE && attr->sample_type & PERF_SAMPLE_ADDR)
        plan.happening = attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN   ? HAPPENS_MINOR_FAULT
                         : attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? HAPPENS_MAJOR_FAULT
                                                                         : HAPPENS_OTHER;
    if (!tracepoint)
        return plan;
    plan.tid = tracepoint_field(tracepoint, "common_pid");
    plan.number = tracepoint_field(tracepoint, "id");
    plan.values = tracepoint_field(tracepoint, "args|ret");
    if (event->index < tracing->options->own_events)
        return plan;
    if (str_equal(tracepoint->name, "raw_syscalls:sys_enter"))
        plan.part = EVENT_ENTERS;
    else if (str_equal(tracepoint->name, "raw_syscalls:sys_exit"))
        plan.part = EVENT_LEAVES;
    else if (str_equal(tracepoint->name, "sched:sched_stat_runtime"))
        plan.happening = HAPPENS_RUNTIME;
    else if (syscall_event_brings_strings(tracepoint->name) &&
             session_has_tracepoint(tracing->session, "raw_syscalls:sys_enter"))
        plan_strings(&plan, tracepoint);
    return plan;
}

static void prepare(void *context)
{
    const Tracing *tracing = context;
    g_array_set_size(tracing->plans, 0);
    FOR_EACH_POINTER(Event, event, tracing->session->header->events) {
        const Plan plan = plan_for(tracing, event);
        g_array_append_val(tracing->plans, plan);
    }
}

static void tell_call(const Tracing *tracing, Tracee *tracee, Worker *worker)
{
    tracee_take_texts(tracee);
    if (tracing->options->names_descriptors && tracee->call.end)
        fd_table_note_end(tracee->process->descriptors, &tracee->call);
    tracing->listener->hear_call(tracing->listener->context, tracee, worker);
    tracee_end_call(tracee);
}

static void abandon_call(const Tracing *tracing, Tracee *tracee)
{
    if (tracee && tracee->call.syscall)
        tell_call(tracing, tracee, NULL);
}

/* The kernel takes the arguments of int $0x80 from bx and cx, and those of the syscall instruction
 * from di and si. Where these are equal, cx tells: syscall overwrites it, unless FRED is on. */
static bool came_by_interrupt(const Tracing *tracing, const Plan *plan, const Sample *sample)
{
    const SampleRegisters *registers = &sample->user_registers;
    u64 cx, si, di, ip;
    if (!tracing->is_x86_64 || !sample_register(registers, CALL_CX, &cx) ||
        !sample_register(registers, CALL_SI, &si) || !sample_register(registers, CALL_DI, &di) ||
        !sample_register(registers, CALL_IP, &ip))
        return false;
    if (plan->part == EVENT_LEAVES)
        return *tracing->returns_by_cx && cx != ip;
    Cursor values = cursor_over(trace_field_bytes(&plan->values, sample->raw), plan->values.swap);
    const u64 first = cursor_u64(&values), second = cursor_u64(&values);
    if (first != di || second != si)
        return true;
    *tracing->returns_by_cx |= cx == ip;
    return *tracing->returns_by_cx && cx != ip && second == cx;
}

static const Syscall *syscall_of(const Tracing *tracing, const Plan *plan, const Tracee *tracee,
                                 const Sample *sample)
{
    const u32 number = (u32)trace_field_number(&plan->number, sample->raw);
    const Syscall *usual = syscall_table_find(tracing->tables[tracee->process->is_compat], number),
                  *begun = tracee->call.syscall;
    const bool ends = plan->part == EVENT_LEAVES;
    /* The registers are those of the new program by the end of an exec. */
    if (tracee->process->is_compat || (ends && (usual == begun || usual->executes)))
        return usual;
    return (ends && begun && begun->is_32_bit) || came_by_interrupt(tracing, plan, sample)
               ? syscall_table_find(tracing->tables[true], number)
               : usual;
}

static void enter(const Tracing *tracing, const Plan *plan, Tracee *tracee, const Sample *sample)
{
    abandon_call(tracing, tracee);
    Call *call = &tracee->call;
    const Syscall *syscall = syscall_of(tracing, plan, tracee, sample);
    *call = (Call){syscall, sample->time, .cpu = sample->cpu};
    Cursor values = cursor_over(trace_field_bytes(&plan->values, sample->raw), plan->values.swap);
    const size_t size =
        cursor_left(&values) < MOST_ARGUMENTS * sizeof(u64) ? sizeof(u32) : sizeof(u64);
    for (u32 i = 0; i < syscall->parameter_count; i++) {
        call->arguments[i] =
            narrow(cursor_unsigned(&values, size), syscall->is_32_bit ? 32 : 64, false);
        char *name = syscall->parameters[i].notation == AS_FD
                         ? fd_table_name(tracee->process->descriptors, (i32)call->arguments[i])
                         : NULL;
        call->texts[i] = name ? g_ref_string_acquire(name) : NULL;
    }
    fd_table_note_start(tracee->process->descriptors, call);
    if (syscall->never_returns)
        tell_call(tracing, tracee, NULL);
}

static void leave(const Tracing *tracing, const Plan *plan, Tracee *tracee, Worker *worker)
{
    const Sample *sample = &worker->sample;
    Call *call = &tracee->call;
    /* After a signal handler, or a call that seccomp refused, the kernel has lost the number. */
    const bool is_nameless = (i32)trace_field_number(&plan->number, sample->raw) == -1;
    const Syscall *syscall = syscall_of(tracing, plan, tracee, sample);
    if (call->syscall && call->syscall != syscall && !is_nameless && !call->syscall->executes)
        abandon_call(tracing, tracee);
    if (!call->syscall && (is_nameless || syscall->never_returns))
        return;
    if (!call->syscall)
        *call = (Call){syscall, .cpu = sample->cpu};
    call->end = sample->time;
    call->result = (i64)trace_field_number(&plan->values, sample->raw);
    if (call->syscall->is_32_bit)
        call->result = (i32)call->result;
    tell_call(tracing, tracee, worker);
}

/* A call's own tracepoint may come before or after the general one. A path belongs to a call that
 * has begun, or else to one that is filtered out. */
static void capture_strings(const Plan *plan, Tracee *tracee, Bytes raw)
{
    for (u32 i = 0;
         i < plan->string_count && (tracee->call.syscall || plan->part != EVENT_BRINGS_PATH); i++) {
        const StringFields *fields = &plan->strings[i];
        const u64 address = trace_field_number(&fields->address, raw);
        const Bytes text = trace_field_text(&fields->text, raw);
        /* What could not be read has not even its NUL. */
        if (trace_field_bytes(&fields->text, raw).size && (address || !fields->address.name) &&
            tracee->texts->len < 2 * MOST_ARGUMENTS)
            g_array_append_vals(
                tracee->texts,
                &(CapturedText){address,
                                g_ref_string_new_len((const char *)text.data, (gssize)text.size)},
                1);
    }
}

static void visit_sample(const Tracing *tracing, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const Plan *plan = &g_array_index(tracing->plans, Plan, worker->event->index);
    if (tracing->options->hidden_pids &&
        sorted_ints_have(tracing->options->hidden_pids, sample->pid))
        return;
    /* Those of other PID namespaces all have the id 0, so they go by the kernel's own, negated. */
    const i32 outer = sample->tid > 0 || !plan->tid.name
                          ? 0
                          : (i32)(trace_field_number(&plan->tid, sample->raw) & G_MAXINT32);
    Tracee *tracee = tracees_find(tracing->options->tracees, outer ? -outer : sample->pid,
                                  outer ? -outer : sample->tid);
    if (plan->part != EVENT_LEAVES || !tracee->comm || !tracee->call.syscall ||
        tracee->call.syscall->executes)
        tracee->comm = outer ? NULL : worker->stacks.thread.comm;
    if (plan->part == EVENT_ENTERS)
        enter(tracing, plan, tracee, sample);
    else if (plan->part == EVENT_LEAVES)
        leave(tracing, plan, tracee, worker);
    else if (plan->part)
        capture_strings(plan, tracee, sample->raw);
    else
        tracing->listener->hear_event(tracing->listener->context, tracee, plan->happening, worker);
}

static int compare_starts(const void *a, const void *b)
{
    const Tracee *one = a, *other = b;
    return COMPARE(one->call.start, other->call.start) ?: COMPARE(one->tid, other->tid);
}

static void abandon_all_calls(const Tracing *tracing)
{
    g_autoptr(GList) tracees =
        g_list_sort(g_hash_table_get_values(tracing->options->tracees->threads), compare_starts);
    for (GList *link = tracees; link; link = link->next) {
        abandon_call(tracing, link->data);
        tracee_end_call(link->data);
    }
}

static void visit(void *context, Worker *worker)
{
    const Tracing *tracing = context;
    const Record *record = &worker->delivery->record;
    Tracees *tracees = tracing->options->tracees;
    LostRecord lost;
    TaskRecord task;
    if (G_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
        visit_sample(tracing, worker);
    } else if (record_tells_of_lost_samples(record) && record_decode_lost(record, &lost)) {
        /* The next end that is seen may be another call's. */
        abandon_all_calls(tracing);
        tracees_forget_descriptors(tracees);
        tracing->listener->hear_loss(tracing->listener->context, lost.count);
    } else {
        if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task))
            abandon_call(tracing, tracees_look_up(tracees, task.tid));
        tracees_apply(tracees, record, tracing->is_64_bit);
    }
}

static bool flush(void *context, G_GNUC_UNUSED Worker *worker)
{
    const TraceListener *listener = ((const Tracing *)context)->listener;
    return listener->flush(listener->context);
}

void tracing_run(Session *session, const TracingOptions *options, const TraceListener *listener)
{
    g_autoptr(SyscallTable) native = syscall_table_new(session->machine, false);
    g_autoptr(SyscallTable) compat = syscall_table_new(session->machine, true);
    g_autoptr(GArray) plans = ARRAY_OF(Plan);
    Tracing tracing = {session,
                       options,
                       listener,
                       {native, compat},
                       plans,
                       arch_name_is_64_bit(session->machine),
                       str_equal(session->machine, "x86_64"),
                       &(bool){false}};
    drive_ordered(session, &(Visitor){&tracing, visit, flush, .wants_every_record = true,
                                      .is_sequential = true, .prepare = prepare});
    abandon_all_calls(&tracing);
}
