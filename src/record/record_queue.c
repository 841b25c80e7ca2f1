#include "record/record_queue.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/os/resources.h"
#include "base/os/thread.h"
#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "record/aux_trace.h"

enum { MOST_QUEUED = 128 << 20, LEAST_QUEUED = 1 << 20, QUEUES_IN_THE_MEMORY = 16 };
enum { WORTH_WAKING = 1 << 20, PIECE_SIZE = 256 << 10 };

#define LONGEST_DEFERRAL (50 * NS_PER_MS)
/* The refinery may have records of its own, though the kernel has none. */
#define LONGEST_IDLING (250 * NS_PER_MS)

struct RecordQueue {
    RecordQueueOutput outlet;
    bool shrinks;
    u64 most_queued;
    pthread_t thread;
    bool has_thread, has_taker;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GByteArray *queued;
    u64 written, being_written, woken_at, ended_at;
    bool is_in_round, is_closing, finishes, has_stopped;
    GError *error;
};

static void swap_queue(RecordQueue *queue, GByteArray **taken)
{
    GByteArray *full = queue->queued;
    queue->queued = *taken;
    *taken = full;
    pthread_cond_broadcast(&queue->has_changed);
}

/* Swaps `taken`, which is empty, for the queue. False when there will be no more. */
static bool take_queued(RecordQueue *queue, GByteArray **taken, bool *ends_round)
{
    LOCK_SCOPE(&queue->lock);
    queue->written = writer_file_size(queue->outlet.writer);
    queue->being_written = 0;
    const u64 limit = clock_now(CLOCK_MONOTONIC) + LONGEST_IDLING;
    const struct timespec until = {(time_t)(limit / NS_PER_SECOND), (long)(limit % NS_PER_SECOND)};
    for (int cause = 0; !cause && !queue->queued->len && !queue->is_closing;)
        cause = pthread_cond_timedwait(&queue->has_changed, &queue->lock, &until);
    swap_queue(queue, taken);
    queue->being_written = (*taken)->len;
    *ends_round = !queue->is_in_round && queue->being_written;
    return queue->being_written || !queue->is_closing;
}

void record_queue_take(RecordQueue *queue, GByteArray **taken)
{
    LOCK_SCOPE(&queue->lock);
    queue->has_taker = true;
    swap_queue(queue, taken);
}

/* Whole records from the start of `rest`, until there are `enough` bytes. They are counted. */
static Bytes take_piece(const RecordQueueOutput *outlet, Cursor *rest, u64 enough)
{
    const u8 *start = rest->at;
    for (Record record; (u64)(rest->at - start) < enough && record_next(rest, &record);)
        record_stats_add(outlet->stats, outlet->header, &record,
                         event_of_record(outlet->header, &record));
    return (Bytes){start, (size_t)(rest->at - start)};
}

static u64 room_left(const RecordQueue *queue)
{
    return queue->outlet.most_bytes -
           MIN(writer_file_size(queue->outlet.writer), queue->outlet.most_bytes);
}

/* Past the limit, the few records that the earlier samples need, or that tell of losses. */
static void keep_essentials(Cursor rest, GByteArray *out)
{
    for (Record record; record_next(&rest, &record);)
        if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_SWITCH &&
            record.type != PERF_RECORD_SWITCH_CPU_WIDE && record.type != RECORD_AUXTRACE)
            pack_bytes(out, record.bytes, record.size);
}

static bool write_records(RecordQueue *queue, Bytes records, bool ends_round, GError **error)
{
    if (!records.size && !ends_round)
        return true;
    Cursor rest = cursor_over(records, false);
    while (cursor_left(&rest) && room_left(queue))
        if (!(queue->outlet.has_traces ? aux_trace_write : writer_add)(
                queue->outlet.writer,
                take_piece(&queue->outlet, &rest, MIN(room_left(queue), PIECE_SIZE)), error))
            return false;
    g_autoptr(GByteArray) ending = g_byte_array_new();
    keep_essentials(rest, ending);
    if (ends_round && queue->outlet.marks_rounds &&
        (!queue->outlet.processor || record_processor_end_round(queue->outlet.processor)))
        pack_marker(ending, RECORD_FINISHED_ROUND);
    return writer_add_plain(queue->outlet.writer, bytes_in(ending), error) &&
           writer_checkpoint(queue->outlet.writer, error);
}

static Bytes refine(const RecordQueue *queue, GByteArray *records)
{
    RecordProcessor *processor = queue->outlet.processor;
    SideBandBuffer *side_band = queue->outlet.side_band;
    const Bytes refined = processor ? record_processor_run(processor, records) : bytes_in(records);
    if (!side_band)
        return refined;
    const Bytes due = side_band_buffer_filter(side_band, refined);
    Bytes left;
    u64 settled;
    if (processor && side_band_buffer_was_pruned(side_band, &left, &settled))
        live_processes_recall(record_processor_processes(processor), left, settled);
    return due;
}

/* Waits that go on are written whatever the limit, since the rest would mislead without them. */
static bool finish_file(RecordQueue *queue, GError **error)
{
    Writer *writer = queue->outlet.writer;
    RecordProcessor *processor = queue->outlet.processor;
    if (!processor)
        return writer_finish(writer, error);
    Cursor last = cursor_over(record_processor_flush(processor, queue->ended_at), false);
    return writer_add(writer, take_piece(&queue->outlet, &last, UINT64_MAX), error) &&
           record_processor_finish(processor, writer, error);
}

static void *write_queued(void *argument)
{
    RecordQueue *queue = argument;
    g_autoptr(GByteArray) taken = g_byte_array_new();
    GError *error = NULL;
    /* The first turn, with no records, is for the processes that are running already. */
    bool ends_round = false;
    writer_checkpoint(queue->outlet.writer, &error);
    while (!error && write_records(queue, refine(queue, taken), ends_round, &error)) {
        g_byte_array_set_size(taken, 0);
        if (!take_queued(queue, &taken, &ends_round))
            break;
    }
    if (!error && queue->finishes)
        finish_file(queue, &error);

    LOCK_SCOPE(&queue->lock);
    queue->error = error;
    queue->has_stopped = true;
    pthread_cond_broadcast(&queue->has_changed);
    return NULL;
}

RecordQueue *record_queue_new(void)
{
    RecordQueue *queue = g_new(RecordQueue, 1);
    /* The queue is held up to three times: as it fills, as it is refined, and as the result. */
    const u64 share = resources_memory() / QUEUES_IN_THE_MEMORY;
    *queue = (RecordQueue){.most_queued = CLAMP(share, LEAST_QUEUED, MOST_QUEUED),
                           .queued = g_byte_array_new()};
    /* The ring reader must not wait for a writer that is itself waiting for a CPU. */
    pthread_mutexattr_t lending;
    pthread_mutexattr_init(&lending);
    pthread_mutexattr_setprotocol(&lending, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&queue->lock, &lending) != 0)
        pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->has_changed, &monotonic);
    return queue;
}

void record_queue_start(RecordQueue *queue, RecordQueueOutput outlet)
{
    queue->outlet = outlet;
    queue->shrinks = writer_compresses(outlet.writer) ||
                     (outlet.processor && record_processor_rewrites(outlet.processor));
    queue->written = writer_file_size(outlet.writer);
    int cause = thread_start(&queue->thread, write_queued, queue);
    queue->has_thread = cause == 0;
    if (cause) {
        error_set(&queue->error, error_kind(cause), "%s", g_strerror(cause));
        queue->has_stopped = true;
    }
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
    while (queue->queued->len >= queue->most_queued && (queue->has_thread || queue->has_taker) &&
           !queue->has_stopped) {
        pthread_cond_broadcast(&queue->has_changed);
        pthread_cond_wait(&queue->has_changed, &queue->lock);
    }
    return queue->has_stopped ? g_byte_array_set_size(queue->queued, 0) : queue->queued;
}

double record_queue_load(const RecordQueue *queue)
{
    return (double)queue->queued->len / (double)queue->most_queued;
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

u64 record_queue_size(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return queue->written + (queue->shrinks ? 0 : queue->being_written + queue->queued->len);
}

bool record_queue_is_full(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return queue->written >= queue->outlet.most_bytes;
}

void record_queue_end(RecordQueue *queue, u64 time)
{
    LOCK_SCOPE(&queue->lock);
    queue->is_closing = queue->finishes = true;
    queue->ended_at = time;
    pthread_cond_broadcast(&queue->has_changed);
}

bool record_queue_has_stopped(RecordQueue *queue)
{
    LOCK_SCOPE(&queue->lock);
    return queue->has_stopped;
}

bool record_queue_close(RecordQueue *queue, GError **error)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->has_changed);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);

    bool is_written = !queue->error;
    if (queue->error)
        g_propagate_error(error, queue->error);
    g_byte_array_unref(queue->queued);
    g_free(queue);
    return is_written;
}
