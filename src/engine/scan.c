#include "engine/scan.h"

#include "process/model.h"
#include "process/pending_records.h"

enum { BATCH_SIZE = 128 << 10, LARGEST_PART = 16 << 20 };

static void batch_clear(void *batch)
{
    g_bytes_unref(((Batch *)batch)->block);
}

void scan_init(Scan *scan, ScanOptions options)
{
    *scan = (Scan){.options = options,
                   .batches = ARRAY_OF(Batch),
                   .changes = pending_records_new(),
                   .open.last_moment = MOMENT_UNKNOWN};
    g_array_set_clear_func(scan->batches, batch_clear);
    record_stats_init_part(&scan->stats, options.header->events->len);
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->batches, g_array_unref);
    g_clear_pointer(&scan->changes, g_array_unref);
    record_stats_clear(&scan->stats);
}

static void close_batch(Scan *scan)
{
    if (scan->open.size)
        g_array_append_val(scan->batches, scan->open);
    scan->open = (Batch){.last_moment = scan->open.last_moment};
}

static inline bool has_room(const Batch *batch, u32 most)
{
    return batch->size < BATCH_SIZE && batch->count < most;
}

static bool continues(const Batch *batch, const FramedRecord *next)
{
    const Record *record = &next->record;
    if (!batch->size || next->fd != batch->fd)
        return false;
    if (next->fd >= 0)
        return record->offset == batch->offset + batch->size;
    return next->block == batch->block && record->bytes == batch->at + batch->size &&
           (!next->was_compressed || record->offset == batch->offset);
}

static void add_record(Scan *scan, const FramedRecord *next)
{
    const ScanOptions *options = &scan->options;
    const Record *record = &next->record;
    const Event *event = event_of_record(options->header, record);
    const u64 position = options->position + scan->size;
    Batch *open = &scan->open;
    const u64 moment =
        options->is_timed ? moment_of_record(record, event, open->last_moment) : position;
    if (!continues(open, next) || moment < open->last_moment ||
        !has_room(open, options->most_in_batch)) {
        close_batch(scan);
        *open = (Batch){.moment = moment,
                        .offset = record->offset,
                        .position = position,
                        .block = next->fd < 0 ? g_bytes_ref(next->block) : NULL,
                        .at = next->fd < 0 ? record->bytes : NULL,
                        .fd = next->fd,
                        .was_compressed = next->was_compressed,
                        .is_timed = options->is_timed};
    }
    open->last_moment = moment;
    open->size += record->size;
    open->count++;
    open->has_samples |= record->type == PERF_RECORD_SAMPLE;
    scan->size += record->size;

    record_stats_add(&scan->stats, options->header, record, event);
    /* A build id applies from the start of the recording, wherever its record is. */
    if (model_wants(record))
        pending_records_add(scan->changes, record, record->type == RECORD_BUILD_ID ? 0 : moment);
    open->ends_round = record->type == RECORD_FINISHED_ROUND;
    if (open->ends_round)
        close_batch(scan);
}

/* Each record's size gives the next one's address, so a scan of mapped memory would stall on every
 * record. But records with stack copies are mostly of one size. */
ALWAYS_INLINE void prefetch_ahead(const Stream *stream, const u8 *at, size_t size)
{
    enum { RECORDS_AHEAD = 8 };
    if (stream->kind == STREAM_MAPPED && (size_t)(stream->end - at) > RECORDS_AHEAD * size)
        __builtin_prefetch(at + RECORDS_AHEAD * size);
}

/* Does what add_record does, but far faster, for the samples that come next in a stream and fit in
 * the open batch. The last record must have come from that stream. */
static void add_samples(Scan *scan, Stream *stream)
{
    const Header *header = scan->options.header;
    const u32 most = scan->options.most_in_batch;
    Batch open = scan->open;
    size_t left = stream_left(stream);
    /* A part must end at the first record that starts past its stop. */
    const u64 most_taken = stream->stop ? saturating_subtract(stream->stop, stream->offset) : left;
    const u8 *at = stream->at;
    while (left >= RECORD_HEADER_SIZE && has_room(&open, most) &&
           (u64)(at - stream->at) < most_taken) {
        const Record record = record_at(at, header->swap, 0);
        if (record.type != PERF_RECORD_SAMPLE || record.size < RECORD_HEADER_SIZE ||
            record.size > left)
            break;
        prefetch_ahead(stream, at, record.size);
        const Event *event = header_event_of(header, &record);
        if (!event || record_time(&record, event) < open.last_moment)
            break;
        open.last_moment = record_time(&record, event);
        open.size += record.size;
        open.count++;
        record_stats_of(&scan->stats, event)->samples++;
        at += record.size;
        left -= record.size;
    }
    scan->stats.records[PERF_RECORD_SAMPLE] += open.count - scan->open.count;
    scan->size += open.size - scan->open.size;
    scan->open = open;
    stream_advance(stream, (size_t)(at - stream->at));
}

static void add_records(Scan *scan, const FramedRecord *next, Framer *framer)
{
    add_record(scan, next);
    if (!framer || next->record.type != PERF_RECORD_SAMPLE || !scan->options.is_timed)
        return;
    Stream *stream = framer_stream(framer);
    if (stream->at == next->record.bytes + next->record.size)
        add_samples(scan, stream);
}

bool scan_records(Scan *scan, Reader *reader, u64 size, ScanStop stop)
{
    FramedRecord next;
    bool has_more = true;
    while (scan->size < size && (has_more = reader_next(reader, &next))) {
        Framer *framer = reader_framer(reader);
        add_records(scan, &next, framer);
        if (reader_header_is_behind(reader) ||
            (stop == STOP_AT_ROUND && next.record.type == RECORD_FINISHED_ROUND) ||
            (stop == STOP_WHERE_SPLITTABLE && scan->stats.records[PERF_RECORD_SAMPLE] && framer &&
             framer_can_split(framer)))
            break;
    }
    close_batch(scan);
    return has_more;
}

bool scan_part(Scan *scan, Framer *part)
{
    bool is_plain = true;
    scan->start = part->outer.offset;
    for (FramedRecord next; is_plain && framer_next(part, &next);) {
        is_plain = scan->size < LARGEST_PART && next.record.type != RECORD_AUXTRACE &&
                   !header_is_extended_by(scan->options.header, &next.record);
        add_records(scan, &next, part);
    }
    close_batch(scan);
    scan->end = part->outer.offset;
    return is_plain && !part->damage;
}
