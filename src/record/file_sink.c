#include "record/file_sink.h"

#include "base/os/thread.h"
#include "perfdata/pack.h"
#include "record/auxtrace/aux_records.h"
#include "record/host_features.h"

enum { CHUNK_SIZE = 256 << 10 };
/* The processor may have records of its own to write while the kernel has none. */
#define LONGEST_IDLE (250 * NS_PER_MS)

/* Takes whole records from the start of `rest`, until there are `enough` bytes, and counts them in
 * the statistics. */
static Bytes take_chunk(const FileSink *sink, Cursor *rest, u64 enough)
{
    const u8 *start = rest->at;
    for (Record record; ((u64)(rest->at - start) < enough || aux_records_continue(*rest)) &&
                        record_next(rest, &record);)
        record_stats_add(sink->stats, sink->header, &record,
                         event_of_record(sink->header, &record));
    return bytes_of(start, (size_t)(rest->at - start));
}

static u64 room_left(const FileSink *sink)
{
    return sink->most_bytes - MIN(writer_file_size(sink->writer), sink->most_bytes);
}

/* Past the size limit, keeps only the records that earlier samples need or that report losses. */
static void keep_essentials(Cursor rest, GByteArray *out)
{
    for (Record record; record_next(&rest, &record);)
        if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_SWITCH &&
            record.type != PERF_RECORD_SWITCH_CPU_WIDE && record.type != RECORD_AUXTRACE)
            pack_bytes(out, record.bytes, record.size);
}

static bool write_records(const FileSink *sink, Bytes records, GError **error)
{
    Cursor rest = cursor_over(records, false);
    while (cursor_left(&rest) && room_left(sink))
        if (!(sink->has_traces ? aux_records_write : writer_add)(
                sink->writer, take_chunk(sink, &rest, MIN(room_left(sink), CHUNK_SIZE)), error))
            return false;
    if (!cursor_left(&rest))
        return true;
    g_autoptr(GByteArray) essentials = g_byte_array_new();
    keep_essentials(rest, essentials);
    return writer_add_plain(sink->writer, bytes_in(essentials), error);
}

static Bytes filter_side_band(const FileSink *sink, Bytes records)
{
    SideBandBuffer *side_band = sink->side_band;
    if (!side_band)
        return records;
    const Bytes due = side_band_buffer_filter(side_band, records);
    if (sink->processor && side_band->was_pruned && !side_band->is_released)
        live_processes_rebuild(&sink->processor->processes, bytes_in(side_band->bytes),
                               side_band->watermark);
    return due;
}

static bool end_round(const FileSink *sink, GError **error)
{
    if (!sink->marks_rounds || (sink->processor && !record_processor_end_round(sink->processor)))
        return true;
    g_autoptr(GByteArray) marker = g_byte_array_new();
    pack_marker(marker, RECORD_FINISHED_ROUND);
    return writer_add_plain(sink->writer, bytes_in(marker), error);
}

static bool write_batch(const FileSink *sink, const RecordBatch *batch, GError **error)
{
    const GArray *pieces = sink->processor ? record_processor_run(sink->processor, batch) : NULL;
    const guint count = pieces ? pieces->len : batch->parts->len;
    for (guint i = 0; i < count; i++) {
        const Bytes records = pieces ? g_array_index(pieces, Bytes, i)
                                     : bytes_in(g_array_index(batch->parts, RecordPart, i).records);
        if (!write_records(sink, filter_side_band(sink, records), error))
            return false;
    }
    if (batch->ends_round && !end_round(sink, error))
        return false;
    return (!count && !batch->ends_round) || writer_checkpoint(sink->writer, error);
}

/* Unfinished waits are written even past the size limit, since the profile would mislead without
 * them. */
static bool finish_file(const FileSink *sink, GError **error)
{
    Writer *writer = sink->writer;
    RecordProcessor *processor = sink->processor;
    host_features_add_usage(writer, &sink->usage);
    if (!processor)
        return writer_finish(writer, error);
    Cursor last = cursor_over(record_processor_flush(processor, sink->ended_at), false);
    return writer_add(writer, take_chunk(sink, &last, UINT64_MAX), error) &&
           record_processor_finish(processor, writer, error);
}

static void *write_queued(void *argument)
{
    FileSink *sink = argument;
    g_auto(RecordBatch) batch;
    record_batch_init(&batch);
    u64 taken = 0;
    writer_checkpoint(sink->writer, &sink->error);
    /* The first pass has no records: it lets the processor read the synthesized ones. */
    while (!sink->error && write_batch(sink, &batch, &sink->error)) {
        sink->file_size = writer_file_size(sink->writer);
        sink->overhead = sink->file_size - taken;
        if (!record_queue_take(sink->queue, LONGEST_IDLE, &batch))
            break;
        taken += batch.size;
    }
    if (!sink->error && sink->finishes_file)
        finish_file(sink, &sink->error);
    record_queue_stop(sink->queue);
    return NULL;
}

void file_sink_start(FileSink *sink)
{
    sink->shrinks_records =
        writer_compresses(sink->writer) || (sink->processor && sink->processor->rewrites);
    sink->overhead = sink->file_size = writer_file_size(sink->writer);
    if (sink->processor && sink->side_band)
        live_processes_keep_history(&sink->processor->processes);
    record_queue_enforce_limit(sink->queue);
    const int cause = thread_start(&sink->thread, write_queued, sink);
    sink->has_thread = cause == 0;
    if (cause) {
        error_set(&sink->error, error_kind(cause), "%s", g_strerror(cause));
        record_queue_stop(sink->queue);
    }
}

u64 file_sink_size(const FileSink *sink)
{
    return sink->shrinks_records ? sink->file_size
                                 : sink->overhead + record_queue_total(sink->queue);
}

bool file_sink_is_full(const FileSink *sink)
{
    return sink->file_size >= sink->most_bytes;
}

void file_sink_finish(FileSink *sink, u64 time, TargetUsage usage)
{
    sink->finishes_file = true;
    sink->ended_at = time;
    sink->usage = usage;
    record_queue_close(sink->queue);
}

bool file_sink_close(FileSink *sink, GError **error)
{
    record_queue_close(sink->queue);
    if (sink->has_thread)
        pthread_join(sink->thread, NULL);
    sink->queue = NULL;
    g_clear_pointer(&sink->side_band, side_band_buffer_free);
    if (sink->error)
        g_propagate_error(error, sink->error);
    return !sink->error;
}
