#include "record/record_processor.h"

#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/attrs/sample_parts.h"
#include "record/off_cpu/switch_records.h"
#include "system/process.h"

RecordProcessor *record_processor_new(const ProcessorOptions *options, Bytes synthesized,
                                      RecordProcessor *earlier)
{
    RecordProcessor *processor = g_new0(RecordProcessor, 1);
    processor->options = *options;
    processor->earlier = earlier;
    processor->out = (SampleOutput){.records = g_byte_array_new(), .first_time = UINT64_MAX};
    processor->rewrites = options->waits || events_need_unwinding(options->raw->events);
    live_processes_init(&processor->processes, options->raw,
                        (NamingOptions){.ignores_jit_dumps = true}, &options->binaries);
    processor->synthesized = g_bytes_new(synthesized.data, synthesized.size);
    return processor;
}

void record_processor_free(RecordProcessor *processor)
{
    live_processes_clear(&processor->processes);
    g_clear_pointer(&processor->earlier, record_processor_free);
    g_bytes_unref(processor->synthesized);
    g_byte_array_unref(processor->out.records);
    g_clear_error(&processor->cache_warning);
    g_free(processor);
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
static Words chain_of(RecordProcessor *processor, Stack *stack, size_t room)
{
    u32 count = 0, i = 0;
    for (; i < stack->depth && count + WORDS_PER_FRAME <= room; i++) {
        const Frame *frame = &stack->frames[i];
        if (!i || frame->cpu_mode != frame[-1].cpu_mode ||
            (frame->kind == FRAME_EXACT && frame->binary != UNKNOWN_BINARY))
            processor->chain[count++] = marker_of(frame->cpu_mode);
        processor->chain[count++] = stack->addresses[i];
    }
    stack->cut = i < stack->depth ? CUT_BY_DEPTH : stack->cut;
    return (Words){.data = (const u8 *)processor->chain, .count = count};
}

static Stack read_stack(RecordProcessor *processor, const Attr *attr, const Sample *sample)
{
    StackReader *reader = &processor->processes.stacks;
    Stack stack = {
        .frames = processor->frames, .addresses = processor->addresses, .limit = STACK_CAPACITY};
    stack_reader_enter(reader, sample->pid, sample->tid, sample->time ?: UINT64_MAX - 1);
    stack_reader_read(reader, attr, sample, (Words){0}, &stack);
    if (stack.cut && sample_cut(sample)) /* the sample already has the real reason */
        stack.cut = sample_cut(sample);

    if (sample->stack.size)
        stack_tops_set(processor->options.tops, sample->tid, stack.top);

    Stack hit = stack;
    stack_reader_add_places(reader, sample, &hit);
    held_binaries_mark_hit(processor->processes.binaries, &hit);
    return stack;
}

static void add_stack_of_wait(RecordProcessor *processor, const Attr *attr, Sample *sample)
{
    enum { ROOM = (RECORD_MAX_SIZE - sizeof(Sample)) / sizeof(u64) };
    sample->misc = misc_with_cut(PERF_RECORD_MISC_CPUMODE_UNKNOWN, sample_cut(sample));
    Stack stack = read_stack(processor, attr, sample);
    sample->chain = chain_of(processor, &stack, ROOM);
    sample->misc = misc_with_cut(0, stack.cut);
    wait_tracker_add(
        processor->options.waits,
        stack.frames->cpu_mode == PERF_RECORD_MISC_USER ? CHANGE_STACK : CHANGE_IGNORED, sample);
}

/* False if the record is to be written unchanged. */
static bool handle_sample(RecordProcessor *processor, const Record *record, const Event *event)
{
    const Event *stored = processor->options.stored->pdata[event->index];
    Sample sample;
    if (!sample_decode(record, event, &sample))
        return false;
    if (processor->options.waits && event_wait_kind(stored)) {
        if (event_wait_kind(stored) == WAIT_ASLEEP)
            add_stack_of_wait(processor, &event->attr, &sample);
        else
            wait_tracker_add(processor->options.waits, CHANGE_WOKEN, &sample);
        return true;
    }
    sample_output_add_time(&processor->out, sample.time);
    Stack stack = read_stack(processor, &event->attr, &sample);
    if (!attr_is_to_be_unwound(&event->attr))
        return false;
    const Words chain = chain_of(processor, &stack, sample_chain_room(record, &sample));
    sample_pack_unwound(processor->out.records, record, &sample, &stored->attr, chain, stack.cut);
    return true;
}

/* A thread that is asleep when its events are enabled has no switch, so sample it through /proc. */
static void add_watched_thread(RecordProcessor *processor, Sample sample)
{
    static const Attr copying = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    const Arch *arch = processor->processes.stacks.arch[0];
    ThreadStatus status;
    u64 sp, ip, later_sp, later_ip;
    wait_tracker_add(processor->options.waits, CHANGE_WATCHED, &sample);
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
        add_stack_of_wait(processor, &copying, &sample);
    }
    wait_tracker_add(processor->options.waits, CHANGE_ASLEEP, &sample);
}

static bool handle_record(RecordProcessor *processor, const Record *record)
{
    const ProcessorOptions *options = &processor->options;
    const Event *event = header_event_of(options->raw, record);
    if (event && record->type == PERF_RECORD_SAMPLE)
        return handle_sample(processor, record, event);
    if (record->type == NOTE_OF_THREAD) {
        add_watched_thread(processor, switch_note_read(record));
        return true;
    }
    return event && options->waits &&
           switch_records_handle(options->waits, record, event,
                                 event_wait_kind(options->stored->pdata[event->index]));
}

static void add_synthesized(RecordProcessor *processor)
{
    g_autoptr(GBytes) synthesized = g_steal_pointer(&processor->synthesized);
    live_processes_add_synthesized(&processor->processes, bytes_view(synthesized),
                                   processor->earlier ? &processor->earlier->processes : NULL);
    g_clear_pointer(&processor->earlier, record_processor_free);
}

Bytes record_processor_run(RecordProcessor *processor, GByteArray *records)
{
    GByteArray *out = g_byte_array_set_size(processor->out.records, 0);
    if (processor->synthesized)
        add_synthesized(processor);
    live_processes_advance(&processor->processes, bytes_in(records), out);
    Cursor rest = cursor_over(bytes_in(records), false);
    for (Record record; record_next(&rest, &record);)
        if (!handle_record(processor, &record) && processor->rewrites)
            pack_bytes(out, record.bytes, record.size);
    if (processor->options.waits)
        wait_tracker_flush(processor->options.waits, processor->processes.latest_before,
                           &processor->out);
    live_processes_end_round(&processor->processes);
    held_binaries_take_records(processor->processes.binaries, false, out);
    return bytes_in(processor->rewrites ? out : g_byte_array_append(records, out->data, out->len));
}

/* At FINISHED_ROUND, readers release every record up to the end of the previous round. So a round
 * may end only when no pending wait is that old. */
bool record_processor_end_round(RecordProcessor *processor)
{
    const WaitTracker *waits = processor->options.waits;
    if (!waits)
        return true;
    const u64 latest = MAX(processor->processes.latest, processor->out.last_time);
    if (processor->released == latest || wait_tracker_earliest_pending(waits) < processor->marked)
        return false;
    processor->released = processor->marked;
    processor->marked = latest;
    return true;
}

Bytes record_processor_flush(RecordProcessor *processor, u64 time)
{
    GByteArray *out = g_byte_array_set_size(processor->out.records, 0);
    if (processor->options.waits)
        wait_tracker_cut(processor->options.waits, time, &processor->out);
    held_binaries_take_records(processor->processes.binaries, true, out);
    return bytes_in(out);
}

/* Finish the file first and add the build ids afterwards, as filling the cache takes a while. */
bool record_processor_finish(RecordProcessor *processor, Writer *writer, GError **error)
{
    if (!writer_finish(writer, error))
        return false;
    const u64 times[] = {MIN(processor->out.first_time, processor->out.last_time),
                         processor->out.last_time};
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, g_bytes_new(times, sizeof times));
    writer_set_feature(
        writer, FEATURE_BUILD_ID,
        held_binaries_finish(processor->processes.binaries, &processor->cache_warning));
    if (writer_finish(writer, error))
        return true;
    /* The longer feature table has overwritten the old one. Write the old one again, which still
     * fits. */
    writer_set_feature(writer, FEATURE_BUILD_ID, NULL);
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, NULL);
    if (writer_finish(writer, NULL))
        g_prefix_error(error, "it is whole, but its list of build ids could not be added: ");
    return false;
}
