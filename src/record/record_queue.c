#include "record/record_queue.h"

#include "base/lock.h"
#include "base/os/resources.h"
#include "kernel/clock.h"
#include "kernel/priority.h"

enum { MOST_FOR_A_GROUP = 128 << 20, LEAST_QUEUED = 1 << 20, MEMORY_DIVISOR = 16 };
enum { WORTH_WAKING = 1 << 20, SPARES_PER_GROUP = 4, LARGEST_SPARE = 16 << 20 };
#define MOST_QUEUED (UINT64_C(2) << 30) /* an array's size has 32 bits */
#define LONGEST_DEFERRAL (50 * NS_PER_MS)

struct RecordQueue {
    u64 limit;
    unsigned groups;
    bool enforces_limit;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    RecordBatch queued;
    GByteArray *tail;  /* the records after those of `queued` */
    GPtrArray *spares; /* empty arrays, whose pages need not be faulted in again */
    u64 taken, woken_at;
    unsigned round_ends_due; /* until readers release the records that were taken last */
    bool has_new_round;      /* one has ended since the last batch was taken */
    bool is_in_round, is_closed, has_stopped;
};

void record_batch_init(RecordBatch *batch)
{
    *batch = (RecordBatch){.parts = ARRAY_OF(RecordPart)};
}

void record_batch_clear(RecordBatch *batch)
{
    FOR_EACH(RecordPart, part, batch->parts)
        g_byte_array_unref(part->records);
    g_array_unref(batch->parts);
}

u64 record_queue_limit(unsigned groups)
{
    /* Up to three times the limit is in memory: being queued, being processed, and as output. */
    const u64 share = resources_memory() / MEMORY_DIVISOR,
              most = MIN((u64)MAX(groups, 1) * MOST_FOR_A_GROUP, MOST_QUEUED);
    return CLAMP(share, LEAST_QUEUED, most);
}

RecordQueue *record_queue_new(unsigned groups)
{
    RecordQueue *queue = g_new0(RecordQueue, 1);
    queue->limit = record_queue_limit(groups);
    queue->groups = groups;
    record_batch_init(&queue->queued);
    queue->tail = g_byte_array_new();
    queue->spares = POINTERS_FREED_BY(g_byte_array_unref);
    priority_mutex_init(&queue->lock);
    monotonic_cond_init(&queue->has_changed);
    return queue;
}

void record_queue_enforce_limit(RecordQueue *queue)
{
    queue->enforces_limit = true;
}

void record_queue_free(RecordQueue *queue)
{
    record_batch_clear(&queue->queued);
    g_byte_array_unref(queue->tail);
    g_ptr_array_unref(queue->spares);
    g_free(queue);
}

static u64 queued_size(const RecordQueue *queue)
{
    return queue->queued.size + queue->tail->len;
}

/* With groups there are many arrays, so those that a backlog has enlarged are not kept. */
static void recycle(RecordQueue *queue, RecordBatch *batch)
{
    FOR_EACH(RecordPart, part, batch->parts) {
        if (queue->groups && (part->records->len > LARGEST_SPARE ||
                              queue->spares->len > SPARES_PER_GROUP * queue->groups))
            g_byte_array_unref(part->records);
        else
            g_ptr_array_add(queue->spares, g_byte_array_set_size(part->records, 0));
    }
    g_array_set_size(batch->parts, 0);
    batch->size = 0;
}

/* Returns an empty array, to replace the part's. */
static GByteArray *append(RecordQueue *queue, RecordPart part)
{
    if (!part.records->len)
        return part.records;
    g_array_append_val(queue->queued.parts, part);
    queue->queued.size += part.records->len;
    return queue->spares->len ? g_ptr_array_steal_index(queue->spares, queue->spares->len - 1)
                              : g_byte_array_new();
}

static void close_tail(RecordQueue *queue)
{
    queue->tail = append(queue, (RecordPart){.records = queue->tail});
}

bool record_queue_begin_round(RecordQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const bool is_begun = queue->is_in_round = !queue->has_stopped;
    if (!is_begun)
        pthread_mutex_unlock(&queue->lock);
    return is_begun;
}

GByteArray *record_queue_tail(RecordQueue *queue)
{
    while (queued_size(queue) >= queue->limit && queue->enforces_limit && !queue->has_stopped) {
        pthread_cond_broadcast(&queue->has_changed);
        pthread_cond_wait(&queue->has_changed, &queue->lock);
    }
    return queue->has_stopped ? g_byte_array_set_size(queue->tail, 0) : queue->tail;
}

void record_queue_add_part(RecordQueue *queue, RecordPart *part)
{
    if (part->records->len)
        close_tail(queue);
    part->records = append(queue, *part);
}

double record_queue_load(const RecordQueue *queue)
{
    return (double)queued_size(queue) / (double)queue->limit;
}

double record_queue_current_load(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return record_queue_load(queue);
}

void record_queue_end_round(RecordQueue *queue, bool is_urgent)
{
    const u64 now = clock_now(CLOCK_MONOTONIC), size = queued_size(queue);
    queue->is_in_round = false;
    queue->has_new_round = true;
    if (size && (is_urgent || size >= WORTH_WAKING || now - queue->woken_at > LONGEST_DEFERRAL)) {
        queue->woken_at = now;
        pthread_cond_broadcast(&queue->has_changed);
    }
    pthread_mutex_unlock(&queue->lock);
}

void record_queue_close(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->has_changed);
}

u64 record_queue_total(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return queue->taken + queued_size(queue);
}

bool record_queue_take(RecordQueue *queue, u64 timeout, RecordBatch *batch)
{
    LOCK_SCOPE(&queue->lock);
    recycle(queue, batch);
    const struct timespec until = timespec_from_ns(clock_now(CLOCK_MONOTONIC) + timeout);
    for (int cause = 0; timeout && !cause && !queued_size(queue) && !queue->is_closed;)
        cause = pthread_cond_timedwait(&queue->has_changed, &queue->lock, &until);
    close_tail(queue);
    const RecordBatch empty = *batch;
    *batch = queue->queued;
    queue->queued = empty;
    queue->taken += batch->size;
    pthread_cond_broadcast(&queue->has_changed);
    /* Readers hold a round's records until the next has ended, so that one counts even if empty. */
    queue->round_ends_due = batch->size ? 2 : queue->round_ends_due;
    batch->ends_round = queue->has_new_round && !queue->is_in_round && queue->round_ends_due;
    queue->round_ends_due -= batch->ends_round;
    queue->has_new_round = false;
    return batch->size || !queue->is_closed;
}

void record_queue_stop(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    queue->has_stopped = true;
    pthread_cond_broadcast(&queue->has_changed);
}

bool record_queue_has_stopped(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return queue->has_stopped;
}
