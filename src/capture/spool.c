#include "capture/spool.h"

#include "base/error.h"
#include "base/lock.h"
#include "format/packing.h"

enum { MOST_QUEUED = 128 << 20 };

struct Spool {
    Writer *writer;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GByteArray *queued;
    bool is_closing;
    GError *error;
};

/* Swaps `taken`, which is empty, for the queue. False when there will be no more. */
static bool take_queued(Spool *spool, GByteArray **taken)
{
    LOCK_SCOPE(&spool->lock);
    while (!spool->queued->len && !spool->is_closing)
        pthread_cond_wait(&spool->has_changed, &spool->lock);
    GByteArray *full = spool->queued;
    spool->queued = *taken;
    *taken = full;
    pthread_cond_broadcast(&spool->has_changed);
    return full->len;
}

static void *write_queued(void *argument)
{
    Spool *spool = argument;
    g_autoptr(GByteArray) taken = g_byte_array_new();
    g_autoptr(GByteArray) marker = g_byte_array_new();
    pack_marker(marker, RECORD_FINISHED_ROUND);
    GError *error = NULL;
    while (take_queued(spool, &taken) && writer_add(spool->writer, bytes_in(taken), &error) &&
           writer_add_plain(spool->writer, bytes_in(marker), &error))
        g_byte_array_set_size(taken, 0);

    LOCK_SCOPE(&spool->lock);
    spool->error = error;
    pthread_cond_broadcast(&spool->has_changed);
    return NULL;
}

Spool *spool_open(Writer *writer)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.writer = writer,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_changed = PTHREAD_COND_INITIALIZER,
                     .queued = g_byte_array_new()};
    int cause = pthread_create(&spool->thread, NULL, write_queued, spool);
    spool->has_thread = cause == 0;
    if (cause)
        error_set(&spool->error, "%s", g_strerror(cause));
    return spool;
}

bool spool_drain(Spool *spool, const GArray *rings)
{
    LOCK_SCOPE(&spool->lock);
    while (spool->queued->len >= MOST_QUEUED && !spool->error)
        pthread_cond_wait(&spool->has_changed, &spool->lock);
    if (spool->error)
        return false;
    FOR_EACH(Ring, ring, rings)
        ring_drain(ring, spool->queued);
    pthread_cond_broadcast(&spool->has_changed);
    return true;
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
