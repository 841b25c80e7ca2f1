#include "record/binaries/cache_writer.h"

#include "base/arena.h"
#include "base/lock.h"
#include "base/os/thread.h"
#include "base/text.h"
#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_binary.h"
#include "symbols/kernel/kernel_symbols.h"

#include <errno.h>
#include <unistd.h>

/* With less free space than this, a file that would take a large part of it is copied only at the
 * end, as the recording may be on the same disk. */
enum { AMPLE_ROOM = 1 << 30, ROOM_DIVISOR = 16 };

typedef struct {
    const Binary *binary;
    CacheResult result;
} Job;

struct CacheWriter {
    CacheOptions options;
    char *cache;
    u64 began_at;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GPtrArray *queue;
    guint taken, finished;
    bool is_closing;
    _Atomic bool has_added;
    GArray *stand_ins;
    GHashTable *listed; /* from a binary to its index in `stand_ins`, plus one */
    GByteArray *records;
    Arena arena;

    /* Used only by the thread. */
    GArray *done;       /* Job */
    GPtrArray *modules; /* cached when the queue is empty, to share one reading of kallsyms */
    guint modules_cached;
    GError *error; /* the first one; the other files are still cached after it */
};

static void add_stand_in(CacheWriter *cache_writer, const Binary *binary, BuildId id)
{
    LOCK_SCOPE(&cache_writer->lock);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(cache_writer->listed, binary));
    if (!number) {
        g_autofree char *path = binary_stand_in_path(&binary->identity);
        const BuildIdRecord entry = {id, PERF_RECORD_MISC_USER,
                                     arena_string(&cache_writer->arena, path, strlen(path))};
        number = g_array_append_val(cache_writer->stand_ins, entry)->len;
        g_hash_table_insert(cache_writer->listed, (void *)binary, GUINT_TO_POINTER(number));
    }
    BuildIdRecord *entry = &g_array_index(cache_writer->stand_ins, BuildIdRecord, number - 1);
    entry->id = id;
    pack_build_id(cache_writer->records, RECORD_BUILD_ID, entry);
}

void cache_writer_add_stand_in(CacheWriter *cache_writer, const Binary *binary, BuildId id)
{
    add_stand_in(cache_writer, binary, id);
    if (!build_id_is_of_nothing(&id))
        cache_writer->has_added = true;
}

static GError **first_error(CacheWriter *cache_writer)
{
    return cache_writer->error ? NULL : &cache_writer->error;
}

static void run_job(CacheWriter *cache_writer, Job *job, u64 largest)
{
    const Binary *binary = job->binary;
    const BuildId before = job->result.id;
    CacheResult *result = &job->result;
    *result = (CacheResult){binary_build_id(binary)};
    if (cache_writer->options.caches)
        cache_binary(binary, largest, result, first_error(cache_writer));
    if (result->is_new)
        cache_writer->has_added = true;
    if (result->id.size && !build_id_equal(&result->id, &binary->identity.build_id) &&
        !build_id_equal(&result->id, &before) && binary->identity.kind == BINARY_FILE)
        add_stand_in(cache_writer, binary, result->id);
}

static const Binary *take_binary(CacheWriter *cache_writer)
{
    LOCK_SCOPE(&cache_writer->lock);
    while (cache_writer->taken == cache_writer->queue->len && !cache_writer->is_closing)
        pthread_cond_wait(&cache_writer->has_changed, &cache_writer->lock);
    return cache_writer->taken < cache_writer->queue->len
               ? cache_writer->queue->pdata[cache_writer->taken++]
               : NULL;
}

/* True if no other job is queued. */
static bool finish_job(CacheWriter *cache_writer)
{
    LOCK_SCOPE(&cache_writer->lock);
    cache_writer->finished = cache_writer->taken;
    pthread_cond_broadcast(&cache_writer->has_changed);
    return cache_writer->taken == cache_writer->queue->len;
}

static void *run_jobs(void *argument)
{
    CacheWriter *cache_writer = argument;
    for (Job job = {0}; (job.binary = take_binary(cache_writer)); job = (Job){0}) {
        const u64 room = build_id_cache_room(cache_writer->cache);
        run_job(cache_writer, &job, room > AMPLE_ROOM ? UINT64_MAX : room / ROOM_DIVISOR);
        g_array_append_val(cache_writer->done, job);
        if (cache_writer->options.caches && job.binary->identity.kind == BINARY_MODULE)
            g_ptr_array_add(cache_writer->modules, (void *)job.binary);
        if (finish_job(cache_writer) && cache_writer->modules->len > cache_writer->modules_cached) {
            kernel_symbols_keep_modules(cache_writer->modules, first_error(cache_writer));
            cache_writer->modules_cached = cache_writer->modules->len;
        }
    }
    return NULL;
}

CacheWriter *cache_writer_new(const CacheOptions *options)
{
    CacheWriter *cache_writer = g_new(CacheWriter, 1);
    *cache_writer = (CacheWriter){*options,
                                  build_id_cache_root(),
                                  clock_now(CLOCK_REALTIME),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .has_changed = PTHREAD_COND_INITIALIZER,
                                  .queue = g_ptr_array_new(),
                                  .stand_ins = ARRAY_OF(BuildIdRecord),
                                  .listed = g_hash_table_new(NULL, NULL),
                                  .records = g_byte_array_new(),
                                  .done = ARRAY_OF(Job),
                                  .modules = g_ptr_array_new()};
    cache_writer->options.caches =
        options->caches && build_id_cache_check_owner(cache_writer->cache, &cache_writer->error);
    cache_writer->has_thread = thread_start(&cache_writer->thread, run_jobs, cache_writer) == 0;
    return cache_writer;
}

/* If there is no thread, the queued jobs run now. */
static void close_queue(CacheWriter *cache_writer)
{
    pthread_mutex_lock(&cache_writer->lock);
    cache_writer->is_closing = true;
    pthread_cond_broadcast(&cache_writer->has_changed);
    pthread_mutex_unlock(&cache_writer->lock);
    if (cache_writer->has_thread)
        pthread_join(cache_writer->thread, NULL);
    cache_writer->has_thread = false;
    run_jobs(cache_writer);
}

void cache_writer_free(CacheWriter *cache_writer)
{
    close_queue(cache_writer);
    g_free(cache_writer->cache);
    g_ptr_array_unref(cache_writer->queue);
    g_array_unref(cache_writer->stand_ins);
    g_hash_table_unref(cache_writer->listed);
    g_byte_array_unref(cache_writer->records);
    g_array_unref(cache_writer->done);
    g_ptr_array_unref(cache_writer->modules);
    arena_clear(&cache_writer->arena);
    g_clear_error(&cache_writer->error);
    g_free(cache_writer);
}

bool cache_writer_caches(const CacheWriter *cache_writer)
{
    return cache_writer->options.caches;
}

void cache_writer_continue(CacheWriter *cache_writer, const CacheWriter *earlier)
{
    cache_writer->began_at = earlier->began_at;
}

void cache_writer_add_binary(CacheWriter *cache_writer, const Binary *binary)
{
    LOCK_SCOPE(&cache_writer->lock);
    g_ptr_array_add(cache_writer->queue, (void *)binary);
    pthread_cond_broadcast(&cache_writer->has_changed);
}

void cache_writer_await(CacheWriter *cache_writer, u64 longest)
{
    if (longest == UINT64_MAX) {
        close_queue(cache_writer);
        return;
    }
    const struct timespec deadline = timespec_from_ns(clock_now(CLOCK_REALTIME) + longest);
    LOCK_SCOPE(&cache_writer->lock);
    while (cache_writer->has_thread && cache_writer->finished < cache_writer->queue->len &&
           pthread_cond_timedwait(&cache_writer->has_changed, &cache_writer->lock, &deadline) !=
               ETIMEDOUT)
        continue;
}

void cache_writer_take_records(CacheWriter *cache_writer, GByteArray *out)
{
    LOCK_SCOPE(&cache_writer->lock);
    pack_bytes(out, cache_writer->records->data, cache_writer->records->len);
    g_byte_array_set_size(cache_writer->records, 0);
}

/* Caches the files that were put off until the end, and those that another command has removed from
 * the cache meanwhile. */
static void cache_missing(CacheWriter *cache_writer)
{
    FOR_EACH(Job, job, cache_writer->done) {
        CacheResult *result = &job->result;
        g_autofree char *path =
            result->item ? build_id_cache_path(cache_writer->cache, &result->id, result->item)
                         : NULL;
        result->is_due |= path && access(path, F_OK) != 0;
    }
    FOR_EACH(Job, job, cache_writer->done)
        if (job->result.is_due)
            run_job(cache_writer, job, UINT64_MAX);
    if (cache_writer->modules->len)
        kernel_symbols_keep_modules(cache_writer->modules, first_error(cache_writer));
}

/* Recordings get moved and copied, so nothing shows that a build is no longer needed. Builds are
 * removed only to meet a limit that the user has set. */
static void apply_limit(CacheWriter *cache_writer)
{
    const u64 limit = cache_writer->options.cache_limit;
    const CacheTrim trim = build_id_cache_trim(cache_writer->cache, limit, cache_writer->began_at);
    if (trim.removed)
        error_set(first_error(cache_writer), ERROR_EXHAUSTED,
                  "removed %u build%s that older recordings may need from %s, to keep it within "
                  "PERCH_CACHE_LIMIT",
                  trim.removed, plural(trim.removed), cache_writer->cache);
    else if (limit == NO_CACHE_LIMIT && trim.size > USUAL_CACHE_SIZE)
        error_set(first_error(cache_writer), ERROR_EXHAUSTED,
                  "%s holds %.1f GiB of binaries for recordings' names (perch buildid-cache --trim "
                  "removes the oldest, and PERCH_CACHE_LIMIT has record do so)",
                  cache_writer->cache, (double)trim.size / (1 << 30));
}

const GArray *cache_writer_finish(CacheWriter *cache_writer, const GError *other_error)
{
    close_queue(cache_writer);
    cache_missing(cache_writer);
    if (other_error && !cache_writer->error)
        cache_writer->error = g_error_copy(other_error);
    g_prefix_error(&cache_writer->error, "not all binaries were cached: ");
    if (cache_writer->has_added)
        apply_limit(cache_writer);
    return cache_writer->stand_ins;
}

const GError *cache_writer_error(const CacheWriter *cache_writer)
{
    return cache_writer->error;
}
