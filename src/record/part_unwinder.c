#include "record/part_unwinder.h"

#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/off_cpu/sleep_sites.h"
#include "record/off_cpu/switch_records.h"

/* A frame may have a context marker before it. */
enum { WORDS_PER_FRAME = 2 };

struct PartUnwinder {
    UnwinderOptions options;
    StackReader *stacks;
    const HeldBinaries *binaries;
    SleepSites *sites;  /* NULL without --off-cpu */
    const Attr *sleeps; /* likewise: the stored attr of the WAIT_ASLEEP event */
    UnwoundPart result; /* a copy, as the results of other threads share its cache line */
    Frame frames[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
    u64 chain[WORDS_PER_FRAME * STACK_CAPACITY];
};

PartUnwinder *part_unwinder_new(const UnwinderOptions *options, StackReader *stacks,
                                const HeldBinaries *binaries)
{
    PartUnwinder *unwinder = g_new0(PartUnwinder, 1);
    unwinder->options = *options;
    unwinder->stacks = stacks;
    unwinder->binaries = binaries;
    unwinder->sites =
        options->waits ? sleep_sites_new(stacks->catalog, options->kernel_names) : NULL;
    FOR_EACH_POINTER(Event, event, options->stored)
        if (event_wait_kind(event) == WAIT_ASLEEP)
            unwinder->sleeps = &event->attr;
    return unwinder;
}

void part_unwinder_free(PartUnwinder *unwinder)
{
    g_clear_pointer(&unwinder->sites, sleep_sites_free);
    g_free(unwinder);
}

static u64 marker_of(u16 cpu_mode)
{
    switch (cpu_mode) {
    case PERF_RECORD_MISC_KERNEL:
        return PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_USER:
        return PERF_CONTEXT_USER;
    case PERF_RECORD_MISC_GUEST_KERNEL:
        return PERF_CONTEXT_GUEST_KERNEL;
    case PERF_RECORD_MISC_GUEST_USER:
        return PERF_CONTEXT_GUEST_USER;
    default:
        return PERF_CONTEXT_HV;
    }
}

/* The context marker is repeated at a frame that a signal interrupted, to say that the next address
 * is not a return address. */
static Words chain_of(PartUnwinder *unwinder, Stack *stack, size_t room)
{
    u32 count = 0, i = 0;
    for (; i < stack->depth && count + WORDS_PER_FRAME <= room; i++) {
        const Frame *frame = &stack->frames[i];
        if (!i || frame->cpu_mode != frame[-1].cpu_mode ||
            (frame->kind == FRAME_EXACT && frame->binary != UNKNOWN_BINARY))
            unwinder->chain[count++] = marker_of(frame->cpu_mode);
        unwinder->chain[count++] = stack->addresses[i];
    }
    stack->cut = i < stack->depth ? CUT_BY_DEPTH : stack->cut;
    return (Words){.data = (const u8 *)unwinder->chain, .count = count};
}

static Stack read_stack(PartUnwinder *unwinder, const Attr *attr, const Sample *sample)
{
    StackReader *reader = unwinder->stacks;
    Stack stack = {
        .frames = unwinder->frames, .addresses = unwinder->addresses, .limit = STACK_CAPACITY};
    stack_reader_enter(reader, sample->pid, sample->tid, sample->time ?: UINT64_MAX - 1);
    stack_reader_read(reader, attr, sample, (Words){0}, &stack);
    if (stack.cut && sample_cut(sample)) /* the sample already has the real reason */
        stack.cut = sample_cut(sample);

    /* On s390, a function saves its registers above its caller's stack pointer. */
    if (sample->stack.size)
        stack_tops_set(unwinder->options.tops, sample->tid,
                       stack.top ? stack.top + reader->arch[0]->cfa_above_sp : 0);

    Stack hit = stack;
    stack_reader_add_places(reader, sample, &hit);
    held_binaries_find_hits(unwinder->binaries, &hit, unwinder->result.hits);
    return stack;
}

/* Gives the sample the wanted parts of its stack as its chain, and returns the kernel's. The chain
 * of a thread without a user's part is empty. */
static KernelStack split_stack(PartUnwinder *unwinder, const Attr *attr, Sample *sample,
                               const Attr *wanted)
{
    enum { ROOM = (RECORD_MAX_SIZE - sizeof(Sample) - LARGEST_SLEEP_CAUSE) / sizeof(u64) };
    sample->misc = misc_with_cut(PERF_RECORD_MISC_CPUMODE_UNKNOWN, sample_cut(sample));
    Stack whole = read_stack(unwinder, attr, sample), user = whole;
    KernelStack kernel = {.frames = user.frames};
    for (; user.depth && user.frames->cpu_mode != PERF_RECORD_MISC_USER; user.depth--) {
        kernel.depth++;
        user.frames++;
        user.addresses++;
    }
    Stack *kept = wanted->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL || !user.depth ? &user : &whole;
    if (wanted->flags & ATTR_EXCLUDE_CALLCHAIN_USER) {
        kept->depth -= user.depth;
        kept->cut = CUT_NONE;
    }
    sample->chain = chain_of(unwinder, kept, ROOM);
    sample->misc = misc_with_cut(0, kept->cut);
    return kernel;
}

static void add_switch(PartUnwinder *unwinder, const Attr *attr, Sample *sample)
{
    const SampleRegisters *registers = &sample->user_registers;
    const Arch *arch = unwinder->stacks->arch[registers->abi == PERF_SAMPLE_REGS_ABI_32];
    const KernelStack kernel = split_stack(unwinder, attr, sample, unwinder->sleeps);
    u64 arguments[BLOCKED_ARGUMENTS] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    for (unsigned i = 0; arch && i < BLOCKED_ARGUMENTS; i++)
        sample_register(registers, arch->sampled_syscall_arguments[i], &arguments[i]);
    if (sample->chain.count)
        wait_tracker_add_stack(unwinder->options.waits, CHANGE_STACK, sample,
                               sleep_site_of_stack(unwinder->sites, kernel, sample, arguments));
    else
        wait_tracker_add(unwinder->options.waits, CHANGE_IGNORED, sample);
}

static void add_wakeup(PartUnwinder *unwinder, const Attr *attr, Sample *sample)
{
    static const Attr only_user = {.flags = ATTR_EXCLUDE_CALLCHAIN_KERNEL};
    const KernelStack kernel = split_stack(unwinder, attr, sample, &only_user);
    wait_tracker_add_wakeup(unwinder->options.waits, sample,
                            waker_kind_of_stack(unwinder->sites, kernel, sample));
}

/* False if the record is to be written unchanged. */
static bool handle_sample(PartUnwinder *unwinder, const Record *record, const Event *event)
{
    const Event *stored = unwinder->options.stored->pdata[event->index];
    Sample sample;
    if (!sample_decode(record, event, &sample))
        return false;
    if (unwinder->options.waits && event_wait_kind(stored)) {
        if (event_wait_kind(stored) == WAIT_ASLEEP)
            add_switch(unwinder, &event->attr, &sample);
        else
            add_wakeup(unwinder, &event->attr, &sample);
        return true;
    }
    sample_output_add_time(&unwinder->result.out, sample.time);
    Stack stack = read_stack(unwinder, &event->attr, &sample);
    if (!attr_is_to_be_unwound(&event->attr))
        return false;
    const Words chain = chain_of(unwinder, &stack, sample_chain_room(record, &sample));
    sample_pack_unwound(unwinder->result.out.records, record, &sample, &stored->attr, chain,
                        stack.cut);
    return true;
}

typedef enum { INSPECTION_DONE, INSPECTION_REFUSED, INSPECTION_OF_NO_SLEEPER } Inspection;

/* Samples a sleeping thread through /proc. */
static Inspection inspect(PartUnwinder *unwinder, ThreadChangeKind kind, Sample sample)
{
    static const Attr copying = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    const Arch *arch = unwinder->stacks->arch[0];
    BlockedThread blocked, later;
    if (!arch || !thread_read_blocked(sample.tid, &blocked))
        return INSPECTION_REFUSED;
    g_autoptr(GBytes) stack = process_read_memory(sample.tid, blocked.sp, LARGEST_STACK_COPY);
    sample.time = sample.time ?: clock_now(unwinder->options.clock);
    /* A kernel thread has no ip. If the thread has run meanwhile the copy may be torn, and the
     * kernel has recorded its switch anyway. */
    if (!blocked.ip || !thread_read_blocked(sample.tid, &later) || later.sp != blocked.sp ||
        later.ip != blocked.ip)
        return INSPECTION_OF_NO_SLEEPER;
    /* Registers are in order of number. */
    const bool is_ip_first = arch->sampled_ip < arch->sampled_as[arch->sp];
    const u64 registers[] = {is_ip_first ? blocked.ip : blocked.sp,
                             is_ip_first ? blocked.sp : blocked.ip};
    sample.misc = misc_with_cut(0, CUT_UNCOPIED);
    sample.ip = blocked.ip;
    sample.stack = bytes_view(stack);
    sample.user_registers = (SampleRegisters){
        .abi = blocked.sp > G_MAXUINT32 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
        .mask = BIT(arch->sampled_as[arch->sp]) | BIT(arch->sampled_ip),
        .values = {.data = (const u8 *)registers, .count = 2}};
    split_stack(unwinder, &copying, &sample, unwinder->sleeps);
    wait_tracker_add_stack(unwinder->options.waits, kind, &sample,
                           sleep_site_of_blocked(unwinder->sites, &blocked, &sample));
    return INSPECTION_DONE;
}

/* A thread that is asleep when its events are enabled has no switch. */
static void add_watched_thread(PartUnwinder *unwinder, Sample sample)
{
    ThreadStatus status;
    wait_tracker_add(unwinder->options.waits, CHANGE_WATCHED, &sample);
    if (thread_status(sample.tid, &status) && status.is_asleep &&
        inspect(unwinder, CHANGE_STACK, sample) != INSPECTION_OF_NO_SLEEPER)
        wait_tracker_add(unwinder->options.waits, CHANGE_ASLEEP, &sample);
}

/* The binaries in a deferred chain must be cached too. */
static void read_deferred_chain(PartUnwinder *unwinder, const Record *record, const Event *event)
{
    DeferredRecord deferred;
    Sample sample = {0};
    if (!record_decode_deferred(record, &deferred))
        return;
    sample_decode_trailer(record, event, &sample);
    sample.misc = PERF_RECORD_MISC_USER;
    sample.chain = deferred.chain;
    read_stack(unwinder, &(Attr){.sample_type = PERF_SAMPLE_CALLCHAIN}, &sample);
}

static bool handle_record(PartUnwinder *unwinder, const Record *record)
{
    const UnwinderOptions *options = &unwinder->options;
    const Event *event = header_event_of(options->raw, record);
    if (event && record->type == PERF_RECORD_SAMPLE)
        return handle_sample(unwinder, record, event);
    if (event && record->type == RECORD_CALLCHAIN_DEFERRED)
        read_deferred_chain(unwinder, record, event);
    if (record->type == NOTE_OF_THREAD) {
        add_watched_thread(unwinder, switch_note_read(record));
        return true;
    }
    return event && options->waits &&
           switch_records_handle(options->waits, record, event,
                                 event_wait_kind(options->stored->pdata[event->index]));
}

void part_unwinder_run(PartUnwinder *unwinder, Bytes records, UnwoundPart *result)
{
    const bool rewrites = unwinder_rewrites(&unwinder->options);
    unwinder->result = *result;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        sample_prefetch(rest.at, MIN(cursor_left(&rest), record.size));
        if (!handle_record(unwinder, &record) && rewrites)
            pack_bytes(unwinder->result.out.records, record.bytes, record.size);
    }
    *result = unwinder->result;
}

void part_unwinder_inspect_sleepers(PartUnwinder *unwinder, UnwoundPart *result)
{
    g_autoptr(GArray) sleepers = wait_tracker_take_unexplained(unwinder->options.waits);
    unwinder->result = *result;
    FOR_EACH(ThreadId, thread, sleepers)
        inspect(unwinder, CHANGE_INSPECTED,
                (Sample){.pid = thread->pid, .tid = thread->tid, .cpu = -1});
    *result = unwinder->result;
}
