#include "record/record_processor.h"

static void unwound_part_clear(void *argument)
{
    UnwoundPart *part = argument;
    g_byte_array_unref(part->out.records);
    g_array_unref(part->hits);
}

RecordProcessor *record_processor_new(const ProcessorOptions *options, Bytes synthesized,
                                      RecordProcessor *earlier)
{
    RecordProcessor *processor = g_new(RecordProcessor, 1);
    *processor = (RecordProcessor){.waits = options->unwinding.waits,
                                   .rewrites = unwinder_rewrites(&options->unwinding),
                                   .synthesized = g_bytes_new(synthesized.data, synthesized.size),
                                   .earlier = earlier,
                                   .unwinders = POINTERS_FREED_BY(part_unwinder_free),
                                   .unwound = ARRAY_OF(UnwoundPart),
                                   .out = {.records = g_byte_array_new(), .first_time = UINT64_MAX},
                                   .pieces = ARRAY_OF(Bytes)};
    g_array_set_clear_func(processor->unwound, unwound_part_clear);
    LiveProcesses *processes = &processor->processes;
    live_processes_init(processes, options->unwinding.raw,
                        (NamingOptions){.ignores_jit_dumps = true}, &options->binaries,
                        options->groups);
    if (processor->waits)
        processes->command_lines = command_lines_new(processes->first);
    FOR_EACH_POINTER(StackReader, stacks, processes->stack_readers)
        g_ptr_array_add(processor->unwinders,
                        part_unwinder_new(&options->unwinding, stacks, processes->binaries));
    return processor;
}

void record_processor_free(RecordProcessor *processor)
{
    g_ptr_array_unref(processor->unwinders);
    g_array_unref(processor->unwound);
    g_array_unref(processor->pieces);
    live_processes_clear(&processor->processes);
    g_clear_pointer(&processor->earlier, record_processor_free);
    g_bytes_unref(processor->synthesized);
    g_byte_array_unref(processor->out.records);
    g_clear_error(&processor->cache_warning);
    g_free(processor);
}

static void add_synthesized(RecordProcessor *processor)
{
    g_autoptr(GBytes) synthesized = g_steal_pointer(&processor->synthesized);
    live_processes_add_synthesized(&processor->processes, bytes_view(synthesized),
                                   processor->earlier ? &processor->earlier->processes : NULL);
    g_clear_pointer(&processor->earlier, record_processor_free);
}

typedef struct {
    RecordProcessor *processor;
    const GArray *parts;
} Unwinding;

static void unwind_part(const Unwinding *unwinding, size_t index, unsigned worker)
{
    RecordProcessor *processor = unwinding->processor;
    part_unwinder_run(processor->unwinders->pdata[worker],
                      bytes_in(g_array_index(unwinding->parts, RecordPart, index).records),
                      &g_array_index(processor->unwound, UnwoundPart, index));
}

static void unwind_if_of_group(void *context, size_t index, unsigned worker)
{
    const Unwinding *unwinding = context;
    if (g_array_index(unwinding->parts, RecordPart, index).is_of_group)
        unwind_part(unwinding, index, worker);
}

/* Keeps the arrays of the last batch, as far as this one needs them. */
static void prepare_results(RecordProcessor *processor, guint count)
{
    FOR_EACH(UnwoundPart, part, processor->unwound) {
        g_byte_array_set_size(part->out.records, 0);
        g_array_set_size(part->hits, 0);
    }
    while (processor->unwound->len < count)
        ARRAY_ADD(UnwoundPart, processor->unwound, .hits = ARRAY_OF(Frame),
                  .out = {.records = g_byte_array_new(), .first_time = UINT64_MAX});
    g_array_set_size(processor->unwound, MIN(processor->unwound->len, MAX(count, 1)));
}

/* The ring reader's own parts have notes for the wait tracker, so they are taken in order. */
static void unwind_batch(RecordProcessor *processor, const GArray *parts)
{
    Unwinding unwinding = {.processor = processor, .parts = parts};
    prepare_results(processor, parts->len);
    PoolJob job = {.task = unwind_if_of_group, .context = &unwinding, .count = parts->len};
    pool_start(processor->processes.pool, &job);
    for (guint i = 0; i < parts->len; i++)
        if (!g_array_index(parts, RecordPart, i).is_of_group)
            unwind_part(&unwinding, i, 0);
    pool_finish(processor->processes.pool, &job);
    if (processor->waits && parts->len)
        part_unwinder_inspect_sleepers(processor->unwinders->pdata[0],
                                       (UnwoundPart *)processor->unwound->data);

    SampleOutput *all = &processor->out;
    FOR_EACH(UnwoundPart, part, processor->unwound) {
        held_binaries_mark_hit(
            processor->processes.binaries,
            &(Stack){.frames = (Frame *)part->hits->data, .depth = part->hits->len});
        all->first_time = MIN(all->first_time, part->out.first_time);
        all->last_time = MAX(all->last_time, part->out.last_time);
    }
}

static void add_piece(GArray *pieces, Bytes piece)
{
    if (piece.size)
        g_array_append_val(pieces, piece);
}

/* The first `found` bytes of the processor's own records are mappings, which precede samples. */
static const GArray *list_pieces(RecordProcessor *processor, const GArray *parts, guint found)
{
    GArray *pieces = g_array_set_size(processor->pieces, 0);
    add_piece(pieces, bytes_of(processor->out.records->data, found));
    for (guint i = 0; i < parts->len; i++)
        add_piece(pieces,
                  bytes_in(processor->rewrites
                               ? g_array_index(processor->unwound, UnwoundPart, i).out.records
                               : g_array_index(parts, RecordPart, i).records));
    add_piece(pieces, bytes_from(processor->out.records, found));
    return pieces;
}

const GArray *record_processor_run(RecordProcessor *processor, const RecordBatch *batch)
{
    GByteArray *out = g_byte_array_set_size(processor->out.records, 0);
    if (processor->synthesized)
        add_synthesized(processor);
    live_processes_advance(&processor->processes, batch, out);
    /* A later time would let readers release records before the waits that are still pending. */
    if (processor->waits)
        command_lines_read(processor->processes.command_lines,
                           MAX(processor->processes.latest, processor->out.last_time) + 1, out);
    const guint found = out->len;
    unwind_batch(processor, batch->parts);
    if (processor->waits)
        wait_tracker_flush(processor->waits, processor->processes.latest_before, &processor->out);
    live_processes_end_round(&processor->processes);
    held_binaries_take_records(processor->processes.binaries, false, out);
    return list_pieces(processor, batch->parts, found);
}

/* At FINISHED_ROUND, readers release every record up to the end of the previous round. So a round
 * may end only when no pending wait is that old. */
bool record_processor_end_round(RecordProcessor *processor)
{
    const WaitTracker *waits = processor->waits;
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
    if (processor->waits)
        wait_tracker_cut(processor->waits, time, &processor->out);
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
