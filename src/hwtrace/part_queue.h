/* Has the workers decode a trace's segments, a little ahead of their use, and gives out the parts
 * in time order. */
#pragma once

#include "base/os/thread_pool.h"
#include "events/record_stats.h"
#include "hwtrace/segment_queue.h"
#include "hwtrace/synthesis.h"

typedef struct PartQueue PartQueue;

/* `workers` has a Synthesizer for each of the pool's. Errors are counted in `stats`. */
PartQueue *part_queue_new(const AuxIndex *index, const Synthesizer *workers, Pool *pool,
                          RecordStats *stats);
void part_queue_free(PartQueue *queue);

/* Frees the parts that were given out, and decodes until the next is known. False after the last.
 */
bool part_queue_refill(PartQueue *queue);
/* NULL if the next part is not known yet. */
const FlowPart *part_queue_pop(PartQueue *queue);
/* No part that is still to come starts before this time. */
u64 part_queue_horizon(PartQueue *queue);

const SegmentQueue *part_queue_segments(const PartQueue *queue);
