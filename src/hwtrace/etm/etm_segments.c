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
    const AuxArea *area;
    const AuxChunk *chunk;
    u64 position; /* of the span */
    bool ends_in_loss;
    GPtrArray *segments;
} Cutter;

static u8 trace_id_of(const EtmTrace *trace, const TraceUnit *unit)
{
    const GArray *given = trace->index->trace_ids;
    const u32 own =
        unit->registers[unit->magic == ETM3_MAGIC ? ETM3_ETMTRACEIDR : ETM4_TRCTRACEIDR];
    return ((u32)unit->cpu < given->len ? g_array_index(given, u8, unit->cpu) : 0)
               ?: own & ETM_TRACE_ID_MASK;
}

/* Units with different sinks may have one id, so that of `cpu` comes first. An id of 0 is any. */
static int find_unit(const EtmTrace *trace, u8 id, i32 cpu)
{
    int found = NO_UNIT;
    for (u32 i = trace->units->len; i--;)
        if (!id || trace_id_of(trace, etm_unit(trace, i)) == id) {
            found = (int)i;
            if (etm_unit(trace, i)->cpu == cpu)
                break;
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
    for (size_t start = trace_find(all, 0, sync), end; start < all.size; start = end) {
        end = trace_find(all, start + sync.size, sync);
        Segment *segment = segment_new(trace->index, cutter->area, cutter->chunk, cutter->position);
        segment->bytes = g_bytes_new_from_bytes(owner, start, MIN(end + OVERLAP, all.size) - start);
        segment->size = (u32)(end - start);
        segment->cpu = etm_unit(trace, unit)->cpu;
        segment->trace_unit = unit;
        segment->ends_in_loss = end == all.size && cutter->ends_in_loss;
        const u64 time = first_time(trace, unit, bytes_slice(all, start, segment->size))
                             ?: last && last->has_clock ? last->time
                                                        : 0;
        if ((segment->has_clock = time)) {
            segment->time = time;
            segment->end_time = UINT64_MAX - 2;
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
static void cut_frames(Cutter cutter, Cursor *frames, i32 cpu)
{
    GByteArray *streams[FIRST_RESERVED_ID] = {0};
    Bytes frame;
    for (u8 id = 0; (frame = cursor_bytes(frames, FRAME_SIZE)).size &&
                    memcmp(frame.data, BARRIER, FRAME_SIZE) != 0;)
        id = unpack_frame(frame.data, id, streams);
    cutter.ends_in_loss |= frame.size;
    for (u8 id = 1; id < FIRST_RESERVED_ID; id++) {
        g_autoptr(GBytes) bytes = streams[id] ? g_byte_array_free_to_bytes(streams[id]) : NULL;
        const int unit = bytes ? find_unit(cutter.trace, id, cpu) : NO_UNIT;
        if (unit != NO_UNIT)
            cut_unit(&cutter, (u32)unit, bytes);
    }
}

/* Without its AUX record, as in a snapshot, data is taken to be like the area's other data. */
static bool is_raw(const AuxArea *area, const AuxSpan *span)
{
    span = span ?: area->spans->len ? (const AuxSpan *)area->spans->data : NULL;
    return span && span->flags & AUX_FLAG_CORESIGHT_RAW;
}

bool etm_cut(void *state, AreaCursor *cursor, GPtrArray *segments)
{
    EtmTrace *trace = state;
    const AuxArea *area = cursor->area;
    const AuxChunk *chunk = area_cursor_chunk(cursor);
    const u64 position = chunk->start + cursor->skipped;
    const AuxSpan *span = aux_area_find_span(area, position);
    const u64 size = MIN(MIN(chunk->size - cursor->skipped, LARGEST_SPAN),
                         span ? span->end - position : UINT64_MAX);
    GByteArray *read = g_byte_array_new();
    cursor->has_read_failed = !aux_chunk_read(chunk, cursor->skipped, (u32)size, read);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(read);

    const Cutter cutter = {.trace = trace,
                           .area = area,
                           .chunk = chunk,
                           .position = position,
                           .ends_in_loss = span && span->flags & PERF_AUX_FLAG_TRUNCATED,
                           .segments = segments};
    const i32 cpu = span && area->cpu < 0 ? span->cpu : area->cpu;
    if (is_raw(area, span))
        cut_unit(&cutter, (u32)find_unit(trace, 0, cpu), bytes);
    else
        for (Cursor frames = cursor_over(bytes_view(bytes), false); cursor_left(&frames);)
            cut_frames(cutter, &frames, cpu);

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
