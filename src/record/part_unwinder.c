#include "record/part_unwinder.h"

#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/off_cpu/switch_records.h"
#include "system/process.h"

/* A frame may have a context marker before it. */
enum { WORDS_PER_FRAME = 2 };

struct PartUnwinder {
    UnwinderOptions options;
    StackReader *stacks;
    const HeldBinaries *binaries;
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
    return unwinder;
}

void part_unwinder_free(PartUnwinder *unwinder)
{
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

    if (sample->stack.size)
        stack_tops_set(unwinder->options.tops, sample->tid, stack.top);

    Stack hit = stack;
    stack_reader_add_places(reader, sample, &hit);
    held_binaries_find_hits(unwinder->binaries, &hit, unwinder->result.hits);
    return stack;
}

static void add_stack_of_wait(PartUnwinder *unwinder, const Attr *attr, Sample *sample)
{
    enum { ROOM = (RECORD_MAX_SIZE - sizeof(Sample)) / sizeof(u64) };
    sample->misc = misc_with_cut(PERF_RECORD_MISC_CPUMODE_UNKNOWN, sample_cut(sample));
    Stack stack = read_stack(unwinder, attr, sample);
    sample->chain = chain_of(unwinder, &stack, ROOM);
    sample->misc = misc_with_cut(0, stack.cut);
    wait_tracker_add(
        unwinder->options.waits,
        stack.frames->cpu_mode == PERF_RECORD_MISC_USER ? CHANGE_STACK : CHANGE_IGNORED, sample);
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
            add_stack_of_wait(unwinder, &event->attr, &sample);
        else
            wait_tracker_add(unwinder->options.waits, CHANGE_WOKEN, &sample);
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

/* A thread that is asleep when its events are enabled has no switch, so sample it through /proc. */
static void add_watched_thread(PartUnwinder *unwinder, Sample sample)
{
    static const Attr copying = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    const Arch *arch = unwinder->stacks->arch[0];
    ThreadStatus status;
    u64 sp, ip, later_sp, later_ip;
    wait_tracker_add(unwinder->options.waits, CHANGE_WATCHED, &sample);
    if (!thread_status(sample.tid, &status) || !status.is_asleep)
        return;
    sample.misc = misc_with_cut(0, CUT_UNCOPIED);
    if (arch && thread_blocked_at(sample.tid, &sp, &ip)) {
        g_autoptr(GBytes) stack = process_read_memory(sample.tid, sp, LARGEST_STACK_COPY);
        /* A kernel thread has no ip. If the thread has run meanwhile the copy may be torn, and the
         * kernel has recorded its switch anyway. */
        if (!ip || !thread_blocked_at(sample.tid, &later_sp, &later_ip) || later_sp != sp ||
            later_ip != ip)
            return;
        /* Registers are in order of number, and sp is below ip on every supported architecture. */
        const u64 registers[] = {sp, ip};
        sample.ip = ip;
        sample.stack = bytes_view(stack);
        sample.user_registers = (SampleRegisters){
            .abi = sp > G_MAXUINT32 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
            .mask = BIT(arch->sampled_as[arch->sp]) | BIT(arch->sampled_ip),
            .values = {.data = (const u8 *)registers, .count = 2}};
        add_stack_of_wait(unwinder, &copying, &sample);
    }
    wait_tracker_add(unwinder->options.waits, CHANGE_ASLEEP, &sample);
}

static bool handle_record(PartUnwinder *unwinder, const Record *record)
{
    const UnwinderOptions *options = &unwinder->options;
    const Event *event = header_event_of(options->raw, record);
    if (event && record->type == PERF_RECORD_SAMPLE)
        return handle_sample(unwinder, record, event);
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
