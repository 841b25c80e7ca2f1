/* Cuts CoreSight's data. The hardware starts afresh for each AUX record. Its data has the units'
 * bytes mixed in frames, unless a unit has a buffer of its own, and those have A-sync packets. */
#include "hwtrace/etm/etm_trace.h"

enum { FRAME_SIZE = 16, FIRST_RESERVED_ID = 0x70, LARGEST_SPAN = 1 << 30 };
/* A segment's last target, and its first timestamp, are this near the start of a segment. */
enum { OVERLAP = 256 };
enum { NO_UNIT = -1 };

/* The driver writes this frame where it has dropped data. */
#define BARRIER "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f"

typedef struct {
    EtmTrace *trace;
    AreaCursor *cursor;
    const AuxChunk *chunk;
    u64 position; /* of the span */
    bool starts_in_loss, ends_in_loss;
    GPtrArray *segments;
} Cutter;

/* An AUX_OUTPUT_HW_ID record's word has the trace id, and above it an id of the sink. Once there
 * are such records, a CPU without one has not been traced. */
static u64 hardware_id(const EtmTrace *trace, const TraceUnit *unit)
{
    const GArray *given = trace->index->hardware_ids;
    if (given->len)
        return (u32)unit->cpu < given->len ? g_array_index(given, u64, unit->cpu) : 0;
    return unit->registers[unit->magic == ETM3_MAGIC ? ETM3_ETMTRACEIDR : ETM4_TRCTRACEIDR] &
           ETM_TRACE_ID_MASK;
}

/* The unit of a CPU; or if that is not known, the first. */
static u32 unit_of_cpu(const EtmTrace *trace, i32 cpu)
{
    u32 unit = trace->units->len - 1;
    while (unit && etm_unit(trace, unit)->cpu != cpu)
        unit--;
    return unit;
}

/* Units with different sinks may have one id, so one that shares the sink of `own` comes first. */
static int find_unit(const EtmTrace *trace, u8 id, u32 own)
{
    const u64 own_id = hardware_id(trace, etm_unit(trace, own));
    int found = (own_id & ETM_TRACE_ID_MASK) == id ? (int)own : NO_UNIT;
    for (u32 i = 0; i < trace->units->len && found != (int)own; i++) {
        const u64 other = hardware_id(trace, etm_unit(trace, i));
        if ((other & ETM_TRACE_ID_MASK) == id &&
            (found == NO_UNIT || (u32)(other >> 8) == (u32)(own_id >> 8)))
            found = (int)i;
    }
    return found;
}

static bool take_timestamp(void *ticks, const ocsd_generic_trace_elem *element,
                           G_GNUC_UNUSED u32 offset)
{
    if (element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP)
        *(u64 *)ticks = element->timestamp;
    return !*(u64 *)ticks;
}

/* 0 if there is none. */
static u64 first_time(EtmTrace *trace, u32 unit, Bytes bytes)
{
    u64 ticks = 0;
    if (trace->uses_clock)
        etm_trace_run(trace, etm_cutting_worker(trace), unit, bytes,
                      (ElementSink){.take = take_timestamp, .context = &ticks});
    return ticks ? ticks_to_time(&trace->index->context.rate, ticks) : 0;
}

static void cut_unit(const Cutter *cutter, u32 unit, GBytes *owner)
{
    static const u8 zeros_and_one[12] = {[11] = 0x80};
    EtmTrace *trace = cutter->trace;
    const size_t sync_size = etm_unit(trace, unit)->magic == ETM3_MAGIC ? 6 : 12;
    const Bytes sync = bytes_of(zeros_and_one + 12 - sync_size, sync_size), all = bytes_view(owner);
    Segment *last = NULL;
    const size_t first = trace_find(all, 0, sync);
    area_cursor_drop(cutter->cursor, bytes_of(all.data, first));
    for (size_t start = first, end; start < all.size; start = end) {
        end = trace_find(all, start + sync.size, sync);
        Segment *segment =
            segment_new(trace->index, cutter->cursor->area, cutter->chunk, cutter->position);
        segment->bytes = g_bytes_new_from_bytes(owner, start, MIN(end + OVERLAP, all.size) - start);
        segment->size = (u32)(end - start);
        segment->cpu = etm_unit(trace, unit)->cpu;
        segment->trace_unit = unit;
        segment->starts_in_loss = !last && cutter->starts_in_loss;
        segment->ends_in_loss = end == all.size && cutter->ends_in_loss;
        u64 time = first_time(trace, unit, bytes_slice(all, start, segment->size));
        if (!time && last && last->has_clock)
            time = last->time;
        if ((segment->has_clock = time)) {
            segment->time = time;
            segment->end_time = UINT64_MAX - 1;
        }
        if (last && last->has_clock && last->time <= time)
            last->end_time = time;
        g_ptr_array_add(cutter->segments, last = segment);
    }
}

/* Each even byte of a frame is a new id, or else data whose lowest bit is in the last byte. That
 * bit also says whether a new id waits for the next byte. Returns the id in force after the frame.
 */
static u8 unpack_frame(const u8 *frame, u8 id, GByteArray **streams)
{
    for (unsigned at = 0; at < FRAME_SIZE; at += 2) {
        const u8 bit = frame[FRAME_SIZE - 1] >> at / 2 & 1,
                 next_id = frame[at] & 1 ? frame[at] >> 1 : id;
        const u8 data[] = {frame[at] | bit, frame[at + 1]}, first = frame[at] & 1;
        const u8 owner = bit ? id : next_id, end = at + 2 < FRAME_SIZE ? 2 : 1;
        if (owner && owner < FIRST_RESERVED_ID)
            g_byte_array_append(streams[owner] = streams[owner] ?: g_byte_array_new(), data + first,
                                end - first);
        id = next_id;
    }
    return id;
}

/* Takes frames up to a barrier. */
static void cut_frames(const Cutter *cutter, Cursor *frames, u32 own)
{
    GByteArray *streams[FIRST_RESERVED_ID] = {0};
    Bytes frame;
    for (u8 id = 0; (frame = cursor_bytes(frames, FRAME_SIZE)).size &&
                    memcmp(frame.data, BARRIER, FRAME_SIZE) != 0;)
        id = unpack_frame(frame.data, id, streams);
    for (unsigned id = 1; id < FIRST_RESERVED_ID; id++) {
        g_autoptr(GBytes) bytes = streams[id] ? g_byte_array_free_to_bytes(streams[id]) : NULL;
        const int unit = bytes ? find_unit(cutter->trace, (u8)id, own) : NO_UNIT;
        if (unit == NO_UNIT)
            area_cursor_drop(cutter->cursor, bytes_view(bytes));
        else
            cut_unit(cutter, (u32)unit, bytes);
    }
}

/* A unit's own buffer loses its newest data, and a sink its oldest. */
static void cut_span(Cutter cutter, GBytes *bytes, u64 flags, u32 own)
{
    if (flags & AUX_FLAG_CORESIGHT_RAW) {
        cutter.ends_in_loss = flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION);
        return cut_unit(&cutter, own, bytes);
    }
    cutter.starts_in_loss = flags & PERF_AUX_FLAG_TRUNCATED;
    for (Cursor frames = cursor_over(bytes_view(bytes), false); cursor_left(&frames);
         cutter.starts_in_loss = true)
        cut_frames(&cutter, &frames, own);
}

/* Without its AUX record, data is taken to be in the form of the area's other data. */
static u64 flags_of(const AuxArea *area, const AuxSpan *span)
{
    if (span || !area->spans->len)
        return span ? span->flags : 0;
    return g_array_index(area->spans, AuxSpan, 0).flags & AUX_FLAG_CORESIGHT_RAW;
}

bool etm_cut(void *state, AreaCursor *cursor, GPtrArray *segments)
{
    EtmTrace *trace = state;
    const AuxArea *area = cursor->area;
    const AuxChunk *chunk = area_cursor_chunk(cursor);
    const u64 position = chunk->start + cursor->skipped;
    const AuxSpan *span = aux_area_find_span(area, position);
    const u64 size = MIN(MIN(chunk->size - cursor->skipped, LARGEST_SPAN),
                         aux_area_next_boundary(area, position) - position);
    GByteArray *read = g_byte_array_new();
    cursor->has_read_failed = !aux_chunk_read(chunk, cursor->skipped, (u32)size, read);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(read);

    cut_span((Cutter){.trace = trace,
                      .cursor = cursor,
                      .chunk = chunk,
                      .position = position,
                      .segments = segments},
             bytes, flags_of(area, span),
             unit_of_cpu(trace, span && area->cpu < 0 ? span->cpu : area->cpu));

    cursor->skipped += size;
    if (cursor->skipped < chunk->size)
        return true;
    /* A snapshot may repeat the end of the one before. */
    cursor->chunk++;
    const AuxChunk *next = area_cursor_chunk(cursor);
    const u64 repeated = next ? position + size - next->start : 0;
    cursor->skipped = next && repeated <= MIN(next->size, chunk->size) ? repeated : 0;
    return next;
}
