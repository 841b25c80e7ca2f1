#include "hwtrace/segment_queue.h"

struct SegmentQueue {
    const TraceFormat *format;
    void *state;
    GSequence *cursors;  /* of the areas that have not ended */
    GSequence *segments; /* that have been cut */
    u64 count;           /* of those, ever */
    u64 size, size_given, unsynchronised;
    bool has_read_failed;
};

static int compare_cursors(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const AreaCursor *first = a, *second = b;
    return COMPARE(first->time, second->time) ?: COMPARE(first->area, second->area);
}

static int compare_segments(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const Segment *first = a, *second = b;
    return COMPARE(first->time, second->time) ?: COMPARE(first->number, second->number);
}

static void cursor_free(void *cursor)
{
    g_byte_array_unref(((AreaCursor *)cursor)->pending);
    g_free(cursor);
}

SegmentQueue *segment_queue_new(const AuxIndex *index, const TraceFormat *format, void *state)
{
    SegmentQueue *queue = g_new(SegmentQueue, 1);
    *queue = (SegmentQueue){.format = format,
                            .state = state,
                            .size = index->size,
                            .cursors = g_sequence_new(cursor_free),
                            .segments = g_sequence_new(NULL)};
    FOR_EACH(AuxArea, area, index->areas) {
        const AreaCursor cursor = {.area = area, .pending = g_byte_array_new()};
        g_sequence_append(queue->cursors, g_memdup2(&cursor, sizeof cursor));
    }
    return queue;
}

static Segment *take_first(SegmentQueue *queue)
{
    Segment *segment = sequence_first(queue->segments);
    if (segment) {
        g_sequence_remove(g_sequence_get_begin_iter(queue->segments));
        queue->size_given += segment->size;
    }
    return segment;
}

void segment_queue_free(SegmentQueue *queue)
{
    for (Segment *segment; (segment = take_first(queue));)
        segment_free(segment);
    g_sequence_free(queue->segments);
    g_sequence_free(queue->cursors);
    g_free(queue);
}

static void cut_first_area(SegmentQueue *queue)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue->cursors);
    AreaCursor *cursor = g_sequence_get(first);
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    const bool has_more = queue->format->cut(queue->state, cursor, segments);
    FOR_EACH_POINTER(Segment, segment, segments) {
        segment->number = queue->count++;
        cursor->time = segment->time;
        g_sequence_insert_sorted(queue->segments, segment, compare_segments, NULL);
    }
    queue->unsynchronised += cursor->unsynchronised;
    cursor->unsynchronised = 0;
    queue->has_read_failed |= cursor->has_read_failed;
    if (has_more && !cursor->has_read_failed)
        g_sequence_sort_changed(first, compare_cursors, NULL);
    else
        g_sequence_remove(first);
}

const Segment *segment_queue_peek(SegmentQueue *queue)
{
    for (;; cut_first_area(queue)) {
        const AreaCursor *cursor = sequence_first(queue->cursors);
        const Segment *segment = sequence_first(queue->segments);
        if (!cursor || (segment && segment->time <= cursor->time))
            return segment;
    }
}

Segment *segment_queue_pop(SegmentQueue *queue)
{
    segment_queue_peek(queue);
    return take_first(queue);
}

double segment_queue_progress(const SegmentQueue *queue)
{
    return percent_of(queue->size_given, queue->size) / 100;
}

bool segment_queue_has_read_failed(const SegmentQueue *queue)
{
    return queue->has_read_failed;
}

u64 segment_queue_unsynchronised_size(const SegmentQueue *queue)
{
    return queue->unsynchronised;
}
