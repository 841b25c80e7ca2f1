#include "hwtrace/format.h"

Segment *segment_new(const AuxIndex *index, const AuxArea *area, const AuxChunk *chunk,
                     u64 position)
{
    const AuxSpan *span = aux_area_find_span(area, position);
    /* By the end of its span, all that the segment ran had been mapped. */
    const u64 time = span ? span->moment : chunk->arrived_at;
    Segment *segment = g_new(Segment, 1);
    *segment = (Segment){.position = position,
                         .time = time,
                         .end_time = time,
                         .cpu = area->cpu < 0 && span ? span->cpu : area->cpu,
                         .thread = span && span->thread.tid > 0
                                       ? span->thread
                                       : trace_context_thread_of(&index->context, area->tid)};
    return segment;
}

void segment_free(Segment *segment)
{
    g_bytes_unref(segment->bytes);
    g_free(segment->ranges.items);
    g_clear_pointer(&segment->events, g_array_unref);
    g_clear_pointer(&segment->thread_starts, g_array_unref);
    g_free(segment);
}

size_t trace_find(Bytes bytes, size_t from, Bytes pattern)
{
    const u8 *found = from < bytes.size
                          ? memmem(bytes.data + from, bytes.size - from, pattern.data, pattern.size)
                          : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

void area_cursor_drop(AreaCursor *cursor, Bytes bytes)
{
    while (bytes.size && !bytes.data[bytes.size - 1])
        bytes.size--;
    cursor->unsynchronised += bytes.size;
}
