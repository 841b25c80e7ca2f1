#include "perfdata/auxtrace/aux_index.h"

#include "base/file/file.h"
#include "perfdata/io/framer.h"

static void area_clear(void *item)
{
    const AuxArea *area = item;
    g_array_unref(area->chunks);
    g_array_unref(area->spans);
}

AuxIndex *aux_index_new(const Header *header, const Record *info)
{
    Cursor body = record_body(info);
    const AuxtraceType type = cursor_u32(&body);
    if (type != AUXTRACE_INTEL_PT && type != AUXTRACE_CS_ETM)
        return NULL;
    AuxIndex *index = g_new(AuxIndex, 1);
    *index = (AuxIndex){.type = type,
                        .info = ARRAY_OF(u64),
                        .areas = ARRAY_OF(AuxArea),
                        .hardware_ids = ARRAY_OF(u64),
                        .spans = ARRAY_OF(AuxSpan),
                        .area_numbers = intern_table_new(sizeof(u32)),
                        .spool = -1};
    g_array_set_clear_func(index->areas, area_clear);
    trace_context_init(&index->context, header);
    cursor_u32(&body);
    while (cursor_left(&body) >= sizeof(u64))
        ARRAY_ADD(u64, index->info, cursor_u64(&body));
    return index;
}

void aux_index_free(AuxIndex *index)
{
    trace_context_clear(&index->context);
    g_array_unref(index->info);
    g_array_unref(index->areas);
    g_array_unref(index->hardware_ids);
    g_array_unref(index->spans);
    intern_table_free(index->area_numbers);
    fd_close(&index->spool);
    g_free(index);
}

static u64 moment_of(const AuxIndex *index, u64 time)
{
    return header_is_timed(index->context.header) ? time : index->position;
}

static void add_span(AuxIndex *index, const Record *record, const Sample *trailer)
{
    u64 start = record_word(record, 0), end = start + record_word(record, 1);
    const u64 flags = record_word(record, 2);
    /* In a snapshot's area, the offset is of the end. Intel PT's size then means nothing. */
    if (flags & PERF_AUX_FLAG_OVERWRITE) {
        if (index->type == AUXTRACE_INTEL_PT)
            return;
        end = start;
        start = saturating_subtract(end, record_word(record, 1));
    }
    ARRAY_ADD(AuxSpan, index->spans, .start = start, .end = end, .flags = flags,
              .moment = moment_of(index, trailer->time),
              .thread = {.pid = trailer->pid, .tid = trailer->tid}, .cpu = trailer->cpu);
}

void aux_index_observe(AuxIndex *index, const Record *record)
{
    trace_context_observe(&index->context, record);
    index->position += record->size;
    if (record->type != PERF_RECORD_AUX && record->type != RECORD_AUX_OUTPUT_HW_ID)
        return;
    Sample trailer;
    sample_decode_trailer(record, event_of_record(index->context.header, record), &trailer);
    if (record->type == PERF_RECORD_AUX)
        add_span(index, record, &trailer);
    else if ((u32)trailer.cpu < MOST_CPUS)
        *ARRAY_SLOT(u64, index->hardware_ids, (u32)trailer.cpu) = record_word(record, 0);
}

/* An area's number is its index plus one. */
static u32 *area_number(const AuxIndex *index, i32 cpu, i32 tid)
{
    return intern(index->area_numbers, (const i32[]){cpu, cpu < 0 ? tid : -1}, 2 * sizeof(i32));
}

static void add_chunk(AuxIndex *index, i32 cpu, i32 tid, const AuxChunk *chunk)
{
    u32 *number = area_number(index, cpu, tid);
    if (!*number)
        *number = ARRAY_ADD(AuxArea, index->areas, .cpu = cpu, .tid = tid,
                            .chunks = ARRAY_OF(AuxChunk), .spans = ARRAY_OF(AuxSpan))
                      ->len;
    GArray *chunks = g_array_index(index->areas, AuxArea, *number - 1).chunks;
    AuxChunk *last = chunks->len ? &g_array_index(chunks, AuxChunk, chunks->len - 1) : NULL;
    /* Only the next chunk's start tells how much of the last was padding. */
    if (last && chunk->start > last->start && last->start + last->size - chunk->start < sizeof(u64))
        last->size = chunk->start - last->start;
    g_array_append_vals(chunks, chunk, 1);
    index->size += chunk->size;
}

/* Copies up to `size` bytes to the temporary file. False if that fails. */
static bool spool(AuxIndex *index, Stream *stream, u64 size, AuxChunk *chunk)
{
    if (index->spool < 0 && (index->spool = file_open_temporary(NULL)) < 0)
        return false;
    chunk->fd = index->spool;
    chunk->offset = index->spool_size;
    while (chunk->size < size && stream_need(stream, 1)) {
        const size_t step = MIN(size - chunk->size, stream_left(stream));
        if (!file_write_all(index->spool, stream->at, step))
            return false;
        stream_advance(stream, step);
        chunk->size += step;
        index->spool_size += step;
    }
    return true;
}

const char *aux_index_add(AuxIndex *index, const Record *auxtrace, Stream *stream)
{
    Cursor body = record_body(auxtrace);
    const u64 size = cursor_u64(&body);
    AuxChunk chunk = {.start = cursor_u64(&body),
                      .arrived_at = moment_of(index, index->context.latest)};
    chunk.reference = cursor_u64(&body);
    cursor_u32(&body);
    const i32 tid = (i32)cursor_u32(&body), cpu = (i32)cursor_u32(&body);
    if (stream->kind == STREAM_MAPPED || stream->kind == STREAM_COPIED) {
        chunk.fd = stream->fd;
        chunk.offset = stream->offset;
        chunk.size = MIN(size, saturating_subtract(stream->limit, stream->offset));
        stream_skip(stream, chunk.size);
    } else if (!spool(index, stream, size, &chunk)) {
        return "its trace could not be put in a temporary file (make room, or set TMPDIR)";
    }
    /* A chunk that is cut short starts with whole packets. */
    if (chunk.size && !body.overrun)
        add_chunk(index, cpu, tid, &chunk);
    return chunk.size == size && !body.overrun ? NULL : DAMAGED_PAYLOAD;
}

void aux_index_finish(AuxIndex *index)
{
    FOR_EACH(AuxSpan, span, index->spans) {
        const u32 number = (span->cpu < 0 ? 0 : *area_number(index, span->cpu, -1))
                               ?: *area_number(index, -1, span->thread.tid);
        GArray *spans = number ? g_array_index(index->areas, AuxArea, number - 1).spans : NULL;
        AuxSpan *last = spans && spans->len ? &g_array_index(spans, AuxSpan, spans->len - 1) : NULL;
        if (last && span->end == span->start)
            last->flags |= span->flags & PERF_AUX_FLAG_TRUNCATED;
        else if (spans && span->end > span->start && (!last || span->start >= last->end))
            g_array_append_vals(spans, span, 1);
    }
    g_array_unref(index->spans);
    index->spans = ARRAY_OF(AuxSpan);
}

const AuxSpan *aux_area_find_span(const AuxArea *area, u64 position)
{
    const AuxSpan *spans = (const AuxSpan *)area->spans->data;
    const size_t next = UPPER_BOUND(AuxSpan, start, spans, area->spans->len, position);
    return next && position < spans[next - 1].end ? &spans[next - 1] : NULL;
}

u64 aux_area_next_boundary(const AuxArea *area, u64 position)
{
    const AuxSpan *spans = (const AuxSpan *)area->spans->data;
    const size_t next = UPPER_BOUND(AuxSpan, end, spans, area->spans->len, position);
    if (next == area->spans->len)
        return UINT64_MAX;
    return spans[next].start > position ? spans[next].start : spans[next].end;
}

bool aux_chunk_read(const AuxChunk *chunk, u64 skipped, u32 size, GByteArray *out)
{
    const guint start = out->len;
    g_byte_array_set_size(out, start + size);
    if (file_read_part(chunk->fd, chunk->offset + skipped, out->data + start, size))
        return true;
    g_byte_array_set_size(out, start);
    return false;
}
