/* Cuts a recording's AUX areas into segments, and gives those out in order of their start times. It
 * reads no further ahead than that takes. */
#pragma once

#include "hwtrace/format.h"

/* NULL if it is empty. */
static inline void *sequence_first(GSequence *sequence)
{
    return g_sequence_is_empty(sequence) ? NULL
                                         : g_sequence_get(g_sequence_get_begin_iter(sequence));
}

typedef struct SegmentQueue SegmentQueue;

SegmentQueue *segment_queue_new(const AuxIndex *index, const TraceFormat *format, void *state);
void segment_queue_free(SegmentQueue *queue);

/* NULL after the last. */
const Segment *segment_queue_peek(SegmentQueue *queue);
/* The caller frees it with segment_free. */
Segment *segment_queue_pop(SegmentQueue *queue);

/* The share of the trace that has been given out, from 0 to 1. */
double segment_queue_progress(const SegmentQueue *queue);
bool segment_queue_has_read_failed(const SegmentQueue *queue);
/* The bytes so far that are in no segment. */
u64 segment_queue_unsynchronised_size(const SegmentQueue *queue);
