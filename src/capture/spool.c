#include "capture/spool.h"

#include "base/error.h"
#include "base/lock.h"
#include "format/packing.h"

enum { MOST_QUEUED = 128 << 20 };

struct Spool {
    Writer *writer;
    pthread_t thread;
    bool has_thread, marks_rounds;
    Haul haul; /* the thread's own */
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GByteArray *queued;
    u64 written, being_written;
    double compression_ratio;
    bool is_closing;
    GError *error;
};

/* Swaps `taken`, which is empty, for the queue. False when there will be no more. */
static bool take_queued(Spool *spool, GByteArray **taken)
{
    LOCK_SCOPE(&spool->lock);
    spool->written = writer_file_size(spool->writer);
    spool->compression_ratio = writer_compression_ratio(spool->writer);
    spool->being_written = 0;
    while (!spool->queued->len && !spool->is_closing)
        pthread_cond_wait(&spool->has_changed, &spool->lock);
    GByteArray *full = spool->queued;
    spool->queued = *taken;
    *taken = full;
    spool->being_written = full->len;
    pthread_cond_broadcast(&spool->has_changed);
    return full->len;
}

static void weigh(const GByteArray *records, Haul *haul)
{
    LostRecord lost;
    for (const u8 *at = records->data; at < records->data + records->len;) {
        const Record record = record_at(at, false, 0);
        haul->samples += record.type == PERF_RECORD_SAMPLE;
        if (record.type == PERF_RECORD_LOST && !(record.misc & MISC_LOST_SIDE_RECORDS) &&
            record_decode_lost(&record, &lost))
            haul->lost_records += lost.count;
        at += MAX(record.size, RECORD_HEADER_SIZE);
    }
}

static void *write_queued(void *argument)
{
    Spool *spool = argument;
    g_autoptr(GByteArray) taken = g_byte_array_new();
    g_autoptr(GByteArray) marker = g_byte_array_new();
    if (spool->marks_rounds)
        pack_marker(marker, RECORD_FINISHED_ROUND);
    GError *error = NULL;
    while (take_queued(spool, &taken) && writer_add(spool->writer, bytes_in(taken), &error) &&
           writer_add_plain(spool->writer, bytes_in(marker), &error)) {
        weigh(taken, &spool->haul);
        g_byte_array_set_size(taken, 0);
    }

    LOCK_SCOPE(&spool->lock);
    spool->error = error;
    pthread_cond_broadcast(&spool->has_changed);
    return NULL;
}

Spool *spool_open(Writer *writer, bool marks_rounds)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.writer = writer,
                     .written = writer_file_size(writer),
                     .marks_rounds = marks_rounds,
                     .compression_ratio = 1,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_changed = PTHREAD_COND_INITIALIZER,
                     .queued = g_byte_array_new()};
    int cause = pthread_create(&spool->thread, NULL, write_queued, spool);
    spool->has_thread = cause == 0;
    if (cause)
        error_set(&spool->error, "%s", g_strerror(cause));
    return spool;
}

GByteArray *spool_begin_round(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->queued->len >= MOST_QUEUED && !spool->error)
        pthread_cond_wait(&spool->has_changed, &spool->lock);
    if (!spool->error)
        return spool->queued;
    pthread_mutex_unlock(&spool->lock);
    return NULL;
}

void spool_end_round(Spool *spool)
{
    if (spool->queued->len)
        pthread_cond_broadcast(&spool->has_changed);
    pthread_mutex_unlock(&spool->lock);
}

u64 spool_size(Spool *spool)
{
    LOCK_SCOPE(&spool->lock);
    return spool->written +
           (u64)((double)(spool->being_written + spool->queued->len) / spool->compression_ratio);
}

bool spool_close(Spool *spool, Haul *haul, GError **error)
{
    pthread_mutex_lock(&spool->lock);
    spool->is_closing = true;
    pthread_cond_broadcast(&spool->has_changed);
    pthread_mutex_unlock(&spool->lock);
    if (spool->has_thread)
        pthread_join(spool->thread, NULL);

    haul->samples += spool->haul.samples;
    haul->lost_records += spool->haul.lost_records;
    bool is_written = !spool->error;
    if (spool->error)
        g_propagate_error(error, spool->error);
    g_byte_array_unref(spool->queued);
    g_free(spool);
    return is_written;
}
