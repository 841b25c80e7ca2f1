#include "engine/worker.h"

Worker *worker_new(const Session *session, unsigned number)
{
    Worker *worker = g_new0(Worker, 1);
    worker->session = session;
    worker->number = number;
    worker->arch[0] = arch_named(session->machine, false);
    worker->arch[1] = arch_named(session->machine, true);
    worker->rules = rule_cache_new(session->catalog);
    return worker;
}

void worker_free(Worker *worker)
{
    rule_cache_free(worker->rules);
    g_free(worker);
}

void worker_forget(Worker *worker)
{
    locator_reset(&worker->locator, worker->session->model);
    worker->thread = (ThreadView){0};
}

/* A batch is from one CPU, so its next sample is nearly always of the same thread. */
static inline void look_up_thread(Worker *worker, i32 pid, i32 tid, u64 moment)
{
    if (G_LIKELY(tid == worker->tid && pid == worker->pid && moment >= worker->thread.since &&
                 moment < worker->thread.until))
        return;
    worker->thread = model_thread(worker->session->model, pid, tid, moment);
    worker->pid = pid;
    worker->tid = tid;
}

bool worker_take(Worker *worker, const Delivery *delivery)
{
    const Record *record = &delivery->record;
    Sample *sample = &worker->sample;
    if (!delivery->event)
        return false;
    if (record->type != PERF_RECORD_SAMPLE) {
        sample_decode_trailer(record, delivery->event, sample);
    } else if (!sample_decode(record, delivery->event, sample)) {
        census_add_malformed(&worker->census, 1, record->offset);
        return false;
    }
    if (delivery->counted)
        sample->period = delivery->period;
    /* The recorder's own records have blank trailers, but these two kinds start with their thread.
     */
    bool names_thread = record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_NAMESPACES;
    Cursor body = record_body(record);
    i32 pid = names_thread ? (i32)cursor_u32(&body) : sample->pid;
    i32 tid = names_thread ? (i32)cursor_u32(&body) : sample->tid;
    look_up_thread(worker, pid, tid, delivery->moment);
    worker->delivery = delivery;
    worker->event = delivery->counted ?: delivery->event;
    worker->locator.process = worker->thread.space;
    worker->locator.moment = delivery->moment;
    return true;
}

Frame worker_frame_anywhere(Worker *worker, u64 address)
{
    const Mapping *mapping = locator_mapping(&worker->locator, PERF_RECORD_MISC_USER, address);
    if (mapping)
        return frame_in(mapping, PERF_RECORD_MISC_USER, address, FRAME_EXACT);
    mapping = locator_mapping(&worker->locator, PERF_RECORD_MISC_KERNEL, address);
    return frame_in(mapping, mapping ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_CPUMODE_UNKNOWN,
                    address, FRAME_EXACT);
}

static u16 mode_after_marker(u64 marker)
{
    switch (marker) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

/* Takes at most `user_frames` from the user's part. In each part, the first address is an exact
 * one. */
static void push_chain(Worker *worker, Words chain, u16 mode, u32 user_frames, Stack *stack)
{
    FrameKind kind = FRAME_EXACT;
    for (u32 i = 0; i < chain.count; i++) {
        u64 address = words_at(chain, i);
        if (address == CONTEXT_USER_DEFERRED)
            return;
        if (address >= PERF_CONTEXT_MAX) {
            mode = mode_after_marker(address);
            kind = FRAME_EXACT;
        } else if (mode != PERF_RECORD_MISC_USER || user_frames--) {
            stack_push(stack, locator_frame(&worker->locator, mode, address, kind));
            kind = FRAME_RETURN;
        } else {
            return;
        }
    }
}

/* The hardware lists the calls still open, innermost first, by the address of each call itself. */
static void push_open_calls(Worker *worker, Stack *stack)
{
    for (u32 i = 0; i < sample_branch_count(&worker->sample); i++)
        stack_push(stack, locator_frame(&worker->locator, PERF_RECORD_MISC_USER,
                                        sample_branch(&worker->sample, i).from, FRAME_EXACT));
}

Stack worker_stack(Worker *worker, Frame *frames)
{
    const Sample *sample = &worker->sample;
    const Attr *attr = &worker->delivery->event->attr;
    const u16 mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    const u64 abi =
        attr_copies_stacks(attr) ? sample->user_registers.abi : PERF_SAMPLE_REGS_ABI_NONE;
    const Arch *arch = worker->arch[abi == PERF_SAMPLE_REGS_ABI_32];
    Stack stack = {
        .limit = (u32)MIN(worker->session->options.max_stack ?: STACK_CAPACITY, STACK_CAPACITY),
        .frames = frames};

    if (attr_has_branch_calls(attr) && sample_branch_count(sample)) {
        push_chain(worker, sample->chain, mode, 1, &stack);
        push_open_calls(worker, &stack);
    } else if (abi && arch && (sample->stack.size || attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER)) {
        push_chain(worker, sample->chain, mode, 0, &stack);
        unwind_sample(arch, sample, worker->rules, &worker->locator, &stack);
    } else {
        push_chain(worker, sample->chain, mode, G_MAXUINT32, &stack);
        push_chain(worker, worker->delivery->user_chain, PERF_RECORD_MISC_USER, G_MAXUINT32,
                   &stack);
        /* The kernel stops at its limit without a word. */
        stack.is_cut = (abi && sample->stack.size) ||
                       stack.depth == (u32)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
    }
    if (!stack.depth)
        stack_push(&stack, worker_sample_frame(worker));
    return stack;
}
