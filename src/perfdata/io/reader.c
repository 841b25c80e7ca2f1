#include "perfdata/io/reader_state.h"

#include "base/file/file.h"
enum { LONGEST_TRACING_DATA = 256 << 20, MOST_READ_AHEAD = 1 << 20, LONGEST_AUX_DATA = 1 << 30 };

void reader_start_part(Reader *reader, u32 index)
{
    reader->part = index;
    const Part *part = current_part(reader);
    stream_clear(&reader->outer);
    stream_init_mapped(&reader->outer, part->fd, part->start, part->end);
    reader->outer.is_skimmed = header_sample_type(&reader->header) & PERF_SAMPLE_STACK_USER;
    stream_clear(&reader->inner);
    stream_init_inflated(&reader->inner, reader->allowance);
    reader->is_inflating = reader->has_ended = false;
}

typedef enum { FRAME_WHOLE, FRAME_SHORT, FRAME_IMPOSSIBLE } FrameResult;

static inline FrameResult frame(Stream *stream, bool swap, u64 offset, FramedRecord *next)
{
    if (!stream_need(stream, RECORD_HEADER_SIZE))
        return FRAME_SHORT;
    next->record = record_at(stream->at, swap, offset);
    if (next->record.size < RECORD_HEADER_SIZE)
        return FRAME_IMPOSSIBLE;
    if (!stream_need(stream, next->record.size))
        return FRAME_SHORT;
    next->record.bytes = stream->at;
    next->block = stream->block;
    next->was_compressed = stream->kind == STREAM_INFLATED;
    stream_advance(stream, next->record.size);
    stream_prefetch(stream);
    return FRAME_WHOLE;
}

static bool start_inflating(Reader *reader, const Record *record)
{
    Cursor body = record_body(record);
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
    stream_feed(&reader->inner, cursor_bytes(&body, size));
    reader->is_inflating = true;
    reader->compressed_offset = record->offset;
    return !body.overrun;
}

/* Reading what follows a record may retire its block. */
static void detach(Reader *reader, FramedRecord *next)
{
    g_bytes_unref(reader->detached);
    next->block = reader->detached = g_bytes_new(next->record.bytes, next->record.size);
    next->record.bytes = bytes_view(next->block).data;
}

static bool take_tracing_data(Reader *reader, Stream *stream, FramedRecord *next)
{
    detach(reader, next);
    Cursor body = record_body(&next->record);
    u32 size = cursor_u32(&body);
    /* simpleperf puts it inside the record, and perf after. */
    bool is_inside = size <= cursor_left(&body);
    if (!is_inside && (size > LONGEST_TRACING_DATA || !stream_need(stream, size)))
        return false;
    g_bytes_unref(reader->extension_payload);
    reader->extension_payload = g_bytes_new(is_inside ? body.at : stream->at, size);
    return is_inside || stream_skip(stream, size);
}

/* A chunk that is cut short still has whole packets. */
static bool take_aux_data(Reader *reader, Stream *stream, FramedRecord *next)
{
    detach(reader, next);
    Cursor body = record_body(&next->record);
    const u64 size = cursor_u64(&body);
    if (!reader->spe || size > LONGEST_AUX_DATA)
        return !reader->spe && stream_skip(stream, size);
    GByteArray *packets = g_byte_array_new();
    while (packets->len < size && stream_need(stream, 1)) {
        const size_t step = MIN(size - packets->len, stream_left(stream));
        g_byte_array_append(packets, stream->at, (guint)step);
        stream_advance(stream, step);
    }
    const bool is_whole = packets->len == size;
    spe_trace_add(reader->spe, &next->record, g_byte_array_free_to_bytes(packets));
    return is_whole;
}

/* Ends the current file, noting why if it ended badly. A directory's next file may be sound. */
static void end_part(Reader *reader, const char *damage, u64 offset)
{
    if (damage)
        note_damage(reader, damage, offset);
    if (reader->part + 1 < reader->parts->len)
        reader_start_part(reader, reader->part + 1);
    else
        reader->has_ended = true;
}

static const char *why_outer_ended(const Reader *reader, FrameResult result)
{
    if (result == FRAME_IMPOSSIBLE)
        return "a record has an impossible size";
    if (reader->outer.failure)
        return reader->outer.failure;
    return stream_left(&reader->outer) || stream_left(&reader->inner) ? "it ends inside a record"
                                                                      : NULL;
}

static inline bool frame_next(Reader *reader, FramedRecord *next)
{
    while (!reader->has_ended) {
        bool swap = reader->header.swap;
        if (reader->is_inflating) {
            FrameResult result = frame(&reader->inner, swap, reader->compressed_offset, next);
            if (result == FRAME_WHOLE)
                return true;
            reader->is_inflating = false;
            if (result == FRAME_IMPOSSIBLE || reader->inner.failure)
                end_part(reader, reader->inner.failure ?: "its compressed data is corrupt",
                         reader->compressed_offset);
            continue;
        }
        u64 offset = reader->outer.offset;
        FrameResult result = frame(&reader->outer, swap, offset, next);
        if (result == FRAME_WHOLE)
            return true;
        end_part(reader, why_outer_ended(reader, result), offset);
    }
    return false;
}

/* The reader's own part in a record that the tool wrote. False if its file can go no further. */
static bool handle_tool_record(Reader *reader, FramedRecord *next)
{
    Stream *stream = next->was_compressed ? &reader->inner : &reader->outer;
    const Record *record = &next->record;
    if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
        return !next->was_compressed && start_inflating(reader, record);
    if (record->type == RECORD_AUXTRACE)
        return take_aux_data(reader, stream, next);
    if (record_is_tracing_data(record) && !take_tracing_data(reader, stream, next))
        return false;
    if (header_is_extended_by(&reader->header, record))
        reader->extension = *record;
    return true;
}

static inline bool read_stored(Reader *reader, FramedRecord *next)
{
    while (frame_next(reader, next)) {
        if (G_LIKELY(next->record.type < RECORD_ATTR) || handle_tool_record(reader, next))
            return true;
        end_part(reader, "a record's payload is cut or damaged", next->record.offset);
    }
    return false;
}

static bool read_stored_or_traced(Reader *reader, FramedRecord *next)
{
    if (spe_trace_next(reader->spe, false, next))
        return true;
    if (!read_stored(reader, next))
        return spe_trace_next(reader->spe, true, next);
    spe_trace_hear(reader->spe, &next->record);
    return true;
}

static inline bool read_record(Reader *reader, FramedRecord *next)
{
    reader->extension.bytes = NULL;
    return G_LIKELY(!reader->spe) ? read_stored(reader, next) : read_stored_or_traced(reader, next);
}

bool reader_next(Reader *reader, FramedRecord *next)
{
    if (G_LIKELY(reader->replayed == reader->read_ahead->len))
        return read_record(reader, next);
    *next = g_array_index(reader->read_ahead, FramedRecord, reader->replayed++);
    return true;
}

bool reader_header_is_behind(const Reader *reader)
{
    return reader->extension.bytes;
}

void reader_update_header(Reader *reader)
{
    if (reader->extension.bytes &&
        !header_extend(&reader->header, &reader->extension, reader->extension_payload))
        note_damage(reader, "a description of its events is damaged", reader->extension.offset);
    reader->extension.bytes = NULL;
}

void reader_read_ahead(Reader *reader)
{
    FramedRecord next;
    while (reader->read_ahead->len < MOST_READ_AHEAD && read_record(reader, &next)) {
        reader_update_header(reader);
        g_bytes_ref(next.block);
        g_array_append_val(reader->read_ahead, next);
        if (next.record.type == RECORD_AUXTRACE_INFO && !reader->spe &&
            (reader->spe = spe_trace_new(&reader->header, &next.record)))
            FOR_EACH(FramedRecord, earlier, reader->read_ahead)
                spe_trace_hear(reader->spe, &earlier->record);
        if (next.record.type == PERF_RECORD_SAMPLE || next.record.type == RECORD_AUXTRACE)
            break;
    }
}

const Header *reader_header(const Reader *reader)
{
    return &reader->header;
}

const char *reader_path(const Reader *reader)
{
    return reader->path;
}

int reader_descriptor(const Reader *reader)
{
    return g_array_index(reader->parts, Part, 0).fd;
}

bool reader_is_directory(const Reader *reader)
{
    return reader->is_directory;
}

bool reader_can_rewind(const Reader *reader)
{
    return !reader->header.is_pipe;
}

void reader_rewind(Reader *reader)
{
    reader->replayed = reader->read_ahead->len;
    if (reader->spe)
        spe_trace_rewind(reader->spe);
    reader_start_part(reader, 0);
}

double reader_progress(const Reader *reader)
{
    u64 done = reader->outer.offset - current_part(reader)->start, total = 0;
    FOR_EACH(Part, part, reader->parts) {
        total += part->end - part->start;
        if (part < current_part(reader))
            done += part->end - part->start;
    }
    return reader->is_seekable && total ? (double)done / (double)total : -1;
}

static const Damage *find_change(const Reader *reader)
{
    struct stat now;
    FOR_EACH(Part, part, reader->parts) {
        if (S_ISREG(part->status.st_mode) && fstat(part->fd, &now) == 0 &&
            file_was_rewritten(&part->status, &now, !reader->is_finished)) {
            part->change =
                (Damage){"it " FILE_HAS_CHANGED, reader->is_directory ? part->path : reader->path,
                         now.st_size < part->status.st_size ? (u64)now.st_size : 0};
            return &part->change;
        }
    }
    return NULL;
}

bool reader_has_changed(const Reader *reader)
{
    return find_change(reader);
}

/* A change is the cause of whatever else seems to be wrong. */
const Damage *reader_damage(const Reader *reader)
{
    return find_change(reader) ?: &reader->damage;
}

bool reader_decodes_trace(const Reader *reader)
{
    return reader->spe;
}

void reader_skip_trace(Reader *reader)
{
    g_clear_pointer(&reader->spe, spe_trace_free);
}

u64 reader_broken_operations(const Reader *reader)
{
    return reader->spe ? spe_trace_broken(reader->spe) : 0;
}
