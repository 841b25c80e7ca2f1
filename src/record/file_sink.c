#include "record/file_sink.h"

#include "base/error.h"
#include "base/os/thread.h"
#include "perfdata/pack.h"
#include "record/aux_trace.h"

enum { CHUNK_SIZE = 256 << 10 };
/* The processor may have records of its own to write while the kernel has none. */
#define LONGEST_IDLE (250 * NS_PER_MS)

struct FileSink {
    FileSinkOptions options;
    RecordQueue *queue;
    bool shrinks_records;
    pthread_t thread;
    bool has_thread, finishes_file;
    u64 ended_at;
    _Atomic u64 file_size;
    _Atomic u64 overhead; /* the file's size less the bytes taken from the queue; it may wrap */
    GError *error;
};

/* Takes whole records from the start of `rest`, until there are `enough` bytes, and counts them in
 * the statistics. */
static Bytes take_chunk(const FileSinkOptions *options, Cursor *rest, u64 enough)
{
    const u8 *start = rest->at;
    for (Record record; (u64)(rest->at - start) < enough && record_next(rest, &record);)
        record_stats_add(options->stats, options->header, &record,
                         event_of_record(options->header, &record));
    return bytes_of(start, (size_t)(rest->at - start));
}

static u64 room_left(const FileSinkOptions *options)
{
    return options->most_bytes - MIN(writer_file_size(options->writer), options->most_bytes);
}

/* Past the size limit, keeps only the records that earlier samples need or that report losses. */
static void keep_essentials(Cursor rest, GByteArray *out)
{
    for (Record record; record_next(&rest, &record);)
        if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_SWITCH &&
            record.type != PERF_RECORD_SWITCH_CPU_WIDE && record.type != RECORD_AUXTRACE)
            pack_bytes(out, record.bytes, record.size);
}

static bool write_records(const FileSinkOptions *options, Bytes records, bool ends_round,
                          GError **error)
{
    if (!records.size && !ends_round)
        return true;
    Cursor rest = cursor_over(records, false);
    while (cursor_left(&rest) && room_left(options))
        if (!(options->has_traces ? aux_trace_write : writer_add)(
                options->writer, take_chunk(options, &rest, MIN(room_left(options), CHUNK_SIZE)),
                error))
            return false;
    g_autoptr(GByteArray) ending = g_byte_array_new();
    keep_essentials(rest, ending);
    if (ends_round && options->marks_rounds &&
        (!options->processor || record_processor_end_round(options->processor)))
        pack_marker(ending, RECORD_FINISHED_ROUND);
    return writer_add_plain(options->writer, bytes_in(ending), error) &&
           writer_checkpoint(options->writer, error);
}

static Bytes process_records(const FileSinkOptions *options, GByteArray *records)
{
    RecordProcessor *processor = options->processor;
    SideBandBuffer *side_band = options->side_band;
    const Bytes processed =
        processor ? record_processor_run(processor, records) : bytes_in(records);
    if (!side_band)
        return processed;
    const Bytes due = side_band_buffer_filter(side_band, processed);
    Bytes left;
    u64 watermark;
    if (processor && side_band_buffer_was_pruned(side_band, &left, &watermark))
        live_processes_rebuild(record_processor_processes(processor), left, watermark);
    return due;
}

/* Unfinished waits are written even past the size limit, since the profile would mislead without
 * them. */
static bool finish_file(const FileSinkOptions *options, u64 ended_at, GError **error)
{
    Writer *writer = options->writer;
    RecordProcessor *processor = options->processor;
    if (!processor)
        return writer_finish(writer, error);
    Cursor last = cursor_over(record_processor_flush(processor, ended_at), false);
    return writer_add(writer, take_chunk(options, &last, UINT64_MAX), error) &&
           record_processor_finish(processor, writer, error);
}

static void *write_queued(void *argument)
{
    FileSink *sink = argument;
    const FileSinkOptions *options = &sink->options;
    g_autoptr(GByteArray) records = g_byte_array_new();
    u64 taken = 0;
    bool ends_round = false;
    writer_checkpoint(options->writer, &sink->error);
    /* The first pass has no records: it lets the processor read the synthesized ones. */
    while (!sink->error &&
           write_records(options, process_records(options, records), ends_round, &sink->error)) {
        sink->file_size = writer_file_size(options->writer);
        sink->overhead = sink->file_size - taken;
        if (!record_queue_take(sink->queue, LONGEST_IDLE, &records, &ends_round))
            break;
        taken += records->len;
    }
    if (!sink->error && sink->finishes_file)
        finish_file(options, sink->ended_at, &sink->error);
    record_queue_stop(sink->queue);
    return NULL;
}

FileSink *file_sink_start(RecordQueue *queue, FileSinkOptions options)
{
    FileSink *sink = g_new0(FileSink, 1);
    sink->options = options;
    sink->queue = queue;
    sink->shrinks_records = writer_compresses(options.writer) ||
                            (options.processor && record_processor_rewrites(options.processor));
    sink->overhead = sink->file_size = writer_file_size(options.writer);
    record_queue_enforce_limit(queue);
    const int cause = thread_start(&sink->thread, write_queued, sink);
    sink->has_thread = cause == 0;
    if (cause) {
        error_set(&sink->error, error_kind(cause), "%s", g_strerror(cause));
        record_queue_stop(queue);
    }
    return sink;
}

u64 file_sink_size(const FileSink *sink)
{
    return sink->shrinks_records ? sink->file_size
                                 : sink->overhead + record_queue_total(sink->queue);
}

bool file_sink_is_full(const FileSink *sink)
{
    return sink->file_size >= sink->options.most_bytes;
}

void file_sink_finish(FileSink *sink, u64 time)
{
    sink->finishes_file = true;
    sink->ended_at = time;
    record_queue_close(sink->queue);
}

bool file_sink_close(FileSink *sink, GError **error)
{
    record_queue_close(sink->queue);
    if (sink->has_thread)
        pthread_join(sink->thread, NULL);
    const bool is_written = !sink->error;
    if (sink->error)
        g_propagate_error(error, sink->error);
    g_free(sink);
    return is_written;
}
