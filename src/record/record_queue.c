#include "record/record_queue.h"

#include "base/lock.h"
#include "base/os/resources.h"
#include "kernel/clock.h"

enum { MOST_QUEUED = 128 << 20, LEAST_QUEUED = 1 << 20, MEMORY_DIVISOR = 16 };
enum { WORTH_WAKING = 1 << 20 };
#define LONGEST_DEFERRAL (50 * NS_PER_MS)

struct RecordQueue {
    u64 limit;
    bool enforces_limit;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GByteArray *queued;
    u64 taken, woken_at;
    bool is_in_round, is_closed, has_stopped;
};

RecordQueue *record_queue_new(void)
{
    RecordQueue *queue = g_new0(RecordQueue, 1);
    /* Up to three times the limit is in memory: being queued, being processed, and as output. */
    const u64 share = resources_memory() / MEMORY_DIVISOR;
    queue->limit = CLAMP(share, LEAST_QUEUED, MOST_QUEUED);
    queue->queued = g_byte_array_new();
    /* The ring reader must not wait for a consumer that is itself waiting for a CPU. */
    pthread_mutexattr_t inheriting;
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&queue->lock, &inheriting) != 0)
        pthread_mutex_init(&queue->lock, NULL);
    monotonic_cond_init(&queue->has_changed);
    return queue;
}

void record_queue_enforce_limit(RecordQueue *queue)
{
    queue->enforces_limit = true;
}

void record_queue_free(RecordQueue *queue)
{
    g_byte_array_unref(queue->queued);
    g_free(queue);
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
    while (queue->queued->len >= queue->limit && queue->enforces_limit && !queue->has_stopped) {
        pthread_cond_broadcast(&queue->has_changed);
        pthread_cond_wait(&queue->has_changed, &queue->lock);
    }
    return queue->has_stopped ? g_byte_array_set_size(queue->queued, 0) : queue->queued;
}

double record_queue_load(const RecordQueue *queue)
{
    return (double)queue->queued->len / (double)queue->limit;
}

void record_queue_end_round(RecordQueue *queue, bool is_urgent)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    queue->is_in_round = false;
    if (queue->queued->len && (is_urgent || queue->queued->len >= WORTH_WAKING ||
                               now - queue->woken_at > LONGEST_DEFERRAL)) {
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
    return queue->taken + queue->queued->len;
}

bool record_queue_take(RecordQueue *queue, u64 timeout, GByteArray **records, bool *ends_round)
{
    LOCK_SCOPE(&queue->lock);
    const struct timespec until = timespec_from_ns(clock_now(CLOCK_MONOTONIC) + timeout);
    for (int cause = 0; timeout && !cause && !queue->queued->len && !queue->is_closed;)
        cause = pthread_cond_timedwait(&queue->has_changed, &queue->lock, &until);
    GByteArray *empty = g_byte_array_set_size(*records, 0);
    *records = queue->queued;
    queue->queued = empty;
    queue->taken += (*records)->len;
    pthread_cond_broadcast(&queue->has_changed);
    *ends_round = !queue->is_in_round && (*records)->len;
    return (*records)->len || !queue->is_closed;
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
