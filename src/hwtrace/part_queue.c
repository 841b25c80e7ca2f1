#include "hwtrace/part_queue.h"

/* For each worker in one job. A byte of trace can make a hundred of ranges. */
enum { BYTES_PER_WORKER = 96 << 10, LEAST_COUNTED_SIZE = 256 };

typedef struct {
    Segment *segment;
    GArray *parts;
    guint next;
} Decoded;

struct PartQueue {
    const AuxIndex *index;
    const Synthesizer *workers;
    Pool *pool;
    RecordStats *stats;
    SegmentQueue *segments;
    PoolJob job;
    GPtrArray *in_job, *used_up; /* Decoded */
    GSequence *waiting;          /* Decoded, by their next parts */
    GArray *spare_ranges;        /* new memory would cost a page fault for every 128 ranges */
};

static void decoded_free(void *item, G_GNUC_UNUSED void *context)
{
    Decoded *decoded = item;
    g_clear_pointer(&decoded->parts, g_array_unref);
    segment_free(decoded->segment);
    g_free(decoded);
}

static void decode(void *context, size_t index, unsigned number)
{
    const PartQueue *queue = context;
    const Synthesizer *worker = &queue->workers[number];
    Decoded *decoded = queue->in_job->pdata[index];
    TraceFlow flow;
    flow_start(&flow, decoded->segment, worker->code, &queue->index->context);
    if (!decoded->segment->has_wrong_time)
        worker->format->decode(worker->format_state, number, decoded->segment, &flow);
    flow_finish(&flow);
    decoded->parts = parts_of(decoded->segment, worker->events);
}

static void start_job(PartQueue *queue)
{
    GArray *spare = queue->spare_ranges;
    const u64 most = (u64)pool_size(queue->pool) * BYTES_PER_WORKER;
    Segment *segment;
    for (u64 size = 0; (size < most || queue->in_job->len < pool_size(queue->pool)) &&
                       (segment = segment_queue_pop(queue->segments));) {
        size += MAX(segment->size, LEAST_COUNTED_SIZE);
        if (spare->len && segment->size > LEAST_COUNTED_SIZE) {
            segment->ranges = g_array_index(spare, FlowRanges, spare->len - 1);
            g_array_set_size(spare, spare->len - 1);
        }
        g_ptr_array_add(queue->in_job, g_memdup2(&(Decoded){.segment = segment}, sizeof(Decoded)));
    }
    queue->job = (PoolJob){.task = decode, .context = queue, .count = queue->in_job->len};
    pool_start(queue->pool, &queue->job);
}

PartQueue *part_queue_new(const AuxIndex *index, const Synthesizer *workers, Pool *pool,
                          RecordStats *stats)
{
    PartQueue *queue = g_new(PartQueue, 1);
    *queue =
        (PartQueue){.index = index,
                    .workers = workers,
                    .pool = pool,
                    .stats = stats,
                    .segments = segment_queue_new(index, workers->format, workers->format_state),
                    .in_job = g_ptr_array_new(),
                    .used_up = g_ptr_array_new(),
                    .waiting = g_sequence_new(NULL),
                    .spare_ranges = ARRAY_OF(FlowRanges)};
    start_job(queue);
    return queue;
}

void part_queue_free(PartQueue *queue)
{
    pool_finish(queue->pool, &queue->job);
    g_ptr_array_foreach(queue->in_job, decoded_free, NULL);
    g_ptr_array_foreach(queue->used_up, decoded_free, NULL);
    g_sequence_foreach(queue->waiting, decoded_free, NULL);
    FOR_EACH(FlowRanges, ranges, queue->spare_ranges)
        g_free(ranges->items);
    g_ptr_array_unref(queue->in_job);
    g_ptr_array_unref(queue->used_up);
    g_sequence_free(queue->waiting);
    g_array_unref(queue->spare_ranges);
    segment_queue_free(queue->segments);
    g_free(queue);
}

/* Of its next part. */
static u64 time_of(const Decoded *decoded)
{
    return part_time(&g_array_index(decoded->parts, FlowPart, decoded->next));
}

static int compare_decoded(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const Decoded *first = a, *second = b;
    return COMPARE(time_of(first), time_of(second))
               ?: COMPARE(first->segment->number, second->segment->number);
}

static void count_errors(RecordStats *stats, const Segment *segment)
{
    FOR_EACH(TraceEvent, event, segment->events)
        if (event->kind == EVENT_ERROR) {
            stats->trace_errors[event->detail]++;
            stats->binary_without_code = stats->binary_without_code ?: (u32)event->payload;
        }
}

static void finish_job(PartQueue *queue)
{
    pool_finish(queue->pool, &queue->job);
    FOR_EACH_POINTER(Decoded, decoded, queue->in_job) {
        count_errors(queue->stats, decoded->segment);
        if (decoded->parts->len)
            g_sequence_insert_sorted(queue->waiting, decoded, compare_decoded, NULL);
        else
            g_ptr_array_add(queue->used_up, decoded);
    }
    g_ptr_array_set_size(queue->in_job, 0);
}

static void free_used_up(PartQueue *queue)
{
    FOR_EACH_POINTER(Decoded, decoded, queue->used_up) {
        Segment *segment = decoded->segment;
        if (segment->size > LEAST_COUNTED_SIZE) {
            g_array_append_val(queue->spare_ranges, segment->ranges);
            segment->ranges = (FlowRanges){0};
        }
        decoded_free(decoded, NULL);
    }
    g_ptr_array_set_size(queue->used_up, 0);
}

/* The job has the earliest of the segments that are not decoded. */
static const Segment *first_undecoded(const PartQueue *queue)
{
    return queue->in_job->len ? ((const Decoded *)queue->in_job->pdata[0])->segment : NULL;
}

static bool has_part_ready(const PartQueue *queue)
{
    const Decoded *first = sequence_first(queue->waiting);
    const Segment *undecoded = first_undecoded(queue);
    return first && (!undecoded || (COMPARE(time_of(first), undecoded->time)
                                        ?: COMPARE(first->segment->number, undecoded->number)) < 0);
}

bool part_queue_refill(PartQueue *queue)
{
    for (free_used_up(queue); !has_part_ready(queue) && queue->in_job->len; start_job(queue)) {
        finish_job(queue);
        free_used_up(queue);
    }
    return has_part_ready(queue);
}

const FlowPart *part_queue_pop(PartQueue *queue)
{
    if (!has_part_ready(queue))
        return NULL;
    GSequenceIter *first = g_sequence_get_begin_iter(queue->waiting);
    Decoded *decoded = g_sequence_get(first);
    const FlowPart *part = &g_array_index(decoded->parts, FlowPart, decoded->next++);
    if (decoded->next < decoded->parts->len) {
        g_sequence_sort_changed(first, compare_decoded, NULL);
    } else {
        g_sequence_remove(first);
        g_ptr_array_add(queue->used_up, decoded);
    }
    return part;
}

u64 part_queue_horizon(PartQueue *queue)
{
    const Decoded *first = sequence_first(queue->waiting);
    const Segment *undecoded = first_undecoded(queue);
    return MIN(first ? time_of(first) : UINT64_MAX, undecoded ? undecoded->time : UINT64_MAX);
}

const SegmentQueue *part_queue_segments(const PartQueue *queue)
{
    return queue->segments;
}
