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

struct Spool {
    SpoolOutlet outlet;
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

static void swap_queue(Spool *spool, GByteArray **taken)
{
    GByteArray *full = spool->queued;
    spool->queued = *taken;
    *taken = full;
    pthread_cond_broadcast(&spool->has_changed);
}

/* Swaps `taken`, which is empty, for the queue. False when there will be no more. */
static bool take_queued(Spool *spool, GByteArray **taken, bool *ends_round)
{
    LOCK_SCOPE(&spool->lock);
    spool->written = writer_file_size(spool->outlet.writer);
    spool->being_written = 0;
    const u64 limit = clock_now(CLOCK_MONOTONIC) + LONGEST_IDLING;
    const struct timespec until = {(time_t)(limit / NS_PER_SECOND), (long)(limit % NS_PER_SECOND)};
    for (int cause = 0; !cause && !spool->queued->len && !spool->is_closing;)
        cause = pthread_cond_timedwait(&spool->has_changed, &spool->lock, &until);
    swap_queue(spool, taken);
    spool->being_written = (*taken)->len;
    *ends_round = !spool->is_in_round && spool->being_written;
    return spool->being_written || !spool->is_closing;
}

void spool_take(Spool *spool, GByteArray **taken)
{
    LOCK_SCOPE(&spool->lock);
    spool->has_taker = true;
    swap_queue(spool, taken);
}

/* Whole records from the start of `rest`, until there are `enough` bytes. They are counted. */
static Bytes take_piece(const SpoolOutlet *outlet, Cursor *rest, u64 enough)
{
    const u8 *start = rest->at;
    for (Record record; (u64)(rest->at - start) < enough && record_next(rest, &record);)
        census_add(outlet->census, outlet->header, &record,
                   event_of_record(outlet->header, &record));
    return (Bytes){start, (size_t)(rest->at - start)};
}

static u64 room_left(const Spool *spool)
{
    return spool->outlet.most_bytes -
           MIN(writer_file_size(spool->outlet.writer), spool->outlet.most_bytes);
}

/* Past the limit, the few records that the earlier samples need, or that tell of losses. */
static void keep_essentials(Cursor rest, GByteArray *out)
{
    for (Record record; record_next(&rest, &record);)
        if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_SWITCH &&
            record.type != PERF_RECORD_SWITCH_CPU_WIDE && record.type != RECORD_AUXTRACE)
            pack_bytes(out, record.bytes, record.size);
}

static bool write_records(Spool *spool, Bytes records, bool ends_round, GError **error)
{
    if (!records.size && !ends_round)
        return true;
    Cursor rest = cursor_over(records, false);
    while (cursor_left(&rest) && room_left(spool))
        if (!(spool->outlet.has_traces ? aux_trace_write : writer_add)(
                spool->outlet.writer,
                take_piece(&spool->outlet, &rest, MIN(room_left(spool), PIECE_SIZE)), error))
            return false;
    g_autoptr(GByteArray) ending = g_byte_array_new();
    keep_essentials(rest, ending);
    if (ends_round && spool->outlet.marks_rounds &&
        (!spool->outlet.refinery || refinery_end_round(spool->outlet.refinery)))
        pack_marker(ending, RECORD_FINISHED_ROUND);
    return writer_add_plain(spool->outlet.writer, bytes_in(ending), error) &&
           writer_checkpoint(spool->outlet.writer, error);
}

static Bytes refine(const Spool *spool, GByteArray *records)
{
    Refinery *refinery = spool->outlet.refinery;
    Backlog *backlog = spool->outlet.backlog;
    const Bytes refined = refinery ? refinery_run(refinery, records) : bytes_in(records);
    if (!backlog)
        return refined;
    const Bytes due = backlog_filter(backlog, refined);
    Bytes left;
    u64 settled;
    if (refinery && backlog_was_pruned(backlog, &left, &settled))
        scene_recall(refinery_scene(refinery), left, settled);
    return due;
}

/* Waits that go on are written whatever the limit, since the rest would mislead without them. */
static bool finish_file(Spool *spool, GError **error)
{
    Writer *writer = spool->outlet.writer;
    Refinery *refinery = spool->outlet.refinery;
    if (!refinery)
        return writer_finish(writer, error);
    Cursor last = cursor_over(refinery_flush(refinery, spool->ended_at), false);
    return writer_add(writer, take_piece(&spool->outlet, &last, UINT64_MAX), error) &&
           refinery_finish(refinery, writer, error);
}

static void *write_queued(void *argument)
{
    Spool *spool = argument;
    g_autoptr(GByteArray) taken = g_byte_array_new();
    GError *error = NULL;
    /* The first turn, with no records, is for the processes that are running already. */
    bool ends_round = false;
    writer_checkpoint(spool->outlet.writer, &error);
    while (!error && write_records(spool, refine(spool, taken), ends_round, &error)) {
        g_byte_array_set_size(taken, 0);
        if (!take_queued(spool, &taken, &ends_round))
            break;
    }
    if (!error && spool->finishes)
        finish_file(spool, &error);

    LOCK_SCOPE(&spool->lock);
    spool->error = error;
    spool->has_stopped = true;
    pthread_cond_broadcast(&spool->has_changed);
    return NULL;
}

Spool *spool_new(void)
{
    Spool *spool = g_new(Spool, 1);
    /* The queue is held up to three times: as it fills, as it is refined, and as the result. */
    const u64 share = resources_memory() / QUEUES_IN_THE_MEMORY;
    *spool = (Spool){.most_queued = CLAMP(share, LEAST_QUEUED, MOST_QUEUED),
                     .queued = g_byte_array_new()};
    /* The ring reader must not wait for a writer that is itself waiting for a CPU. */
    pthread_mutexattr_t lending;
    pthread_mutexattr_init(&lending);
    pthread_mutexattr_setprotocol(&lending, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&spool->lock, &lending) != 0)
        pthread_mutex_init(&spool->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&spool->has_changed, &monotonic);
    return spool;
}

void spool_start(Spool *spool, SpoolOutlet outlet)
{
    spool->outlet = outlet;
    spool->shrinks =
        writer_compresses(outlet.writer) || (outlet.refinery && refinery_rewrites(outlet.refinery));
    spool->written = writer_file_size(outlet.writer);
    int cause = thread_start(&spool->thread, write_queued, spool);
    spool->has_thread = cause == 0;
    if (cause) {
        error_set(&spool->error, "%s", g_strerror(cause));
        spool->has_stopped = true;
    }
}

bool spool_begin_round(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    const bool is_begun = spool->is_in_round = !spool->has_stopped;
    if (!is_begun)
        pthread_mutex_unlock(&spool->lock);
    return is_begun;
}

GByteArray *spool_queue(Spool *spool)
{
    while (spool->queued->len >= spool->most_queued && (spool->has_thread || spool->has_taker) &&
           !spool->has_stopped) {
        pthread_cond_broadcast(&spool->has_changed);
        pthread_cond_wait(&spool->has_changed, &spool->lock);
    }
    return spool->has_stopped ? g_byte_array_set_size(spool->queued, 0) : spool->queued;
}

double spool_load(const Spool *spool)
{
    return (double)spool->queued->len / (double)spool->most_queued;
}

void spool_end_round(Spool *spool, bool is_urgent)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    spool->is_in_round = false;
    if (spool->queued->len && (is_urgent || spool->queued->len >= WORTH_WAKING ||
                               now - spool->woken_at > LONGEST_DEFERRAL)) {
        spool->woken_at = now;
        pthread_cond_broadcast(&spool->has_changed);
    }
    pthread_mutex_unlock(&spool->lock);
}

u64 spool_size(Spool *spool)
{
    LOCK_SCOPE(&spool->lock);
    return spool->written + (spool->shrinks ? 0 : spool->being_written + spool->queued->len);
}

bool spool_is_full(Spool *spool)
{
    LOCK_SCOPE(&spool->lock);
    return spool->written >= spool->outlet.most_bytes;
}

void spool_end(Spool *spool, u64 time)
{
    LOCK_SCOPE(&spool->lock);
    spool->is_closing = spool->finishes = true;
    spool->ended_at = time;
    pthread_cond_broadcast(&spool->has_changed);
}

bool spool_has_stopped(Spool *spool)
{
    LOCK_SCOPE(&spool->lock);
    return spool->has_stopped;
}

bool spool_close(Spool *spool, GError **error)
{
    pthread_mutex_lock(&spool->lock);
    spool->is_closing = true;
    pthread_cond_broadcast(&spool->has_changed);
    pthread_mutex_unlock(&spool->lock);
    if (spool->has_thread)
        pthread_join(spool->thread, NULL);

    bool is_written = !spool->error;
    if (spool->error)
        g_propagate_error(error, spool->error);
    g_byte_array_unref(spool->queued);
    g_free(spool);
    return is_written;
}
