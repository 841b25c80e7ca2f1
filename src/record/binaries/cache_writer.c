#include "record/binaries/cache_writer.h"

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

static void add_stand_in(CacheWriter *writer, const Binary *binary, BuildId id)
{
    LOCK_SCOPE(&writer->lock);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->listed, binary));
    if (!number) {
        g_autofree char *path = binary_stand_in_path(&binary->identity);
        const BuildIdRecord entry = {.id = id,
                                     .cpu_mode = PERF_RECORD_MISC_USER,
                                     .path = arena_strdup(&writer->arena, path)};
        number = g_array_append_val(writer->stand_ins, entry)->len;
        g_hash_table_insert(writer->listed, (void *)binary, GUINT_TO_POINTER(number));
    }
    BuildIdRecord *entry = &g_array_index(writer->stand_ins, BuildIdRecord, number - 1);
    entry->id = id;
    pack_build_id(writer->records, RECORD_BUILD_ID, entry);
}

void cache_writer_add_stand_in(CacheWriter *writer, const Binary *binary, BuildId id)
{
    add_stand_in(writer, binary, id);
    if (!build_id_is_of_lost_file(&id))
        writer->has_added = true;
}

static GError **first_error(CacheWriter *writer)
{
    return writer->error ? NULL : &writer->error;
}

static void run_job(CacheWriter *writer, Job *job, u64 largest)
{
    const Binary *binary = job->binary;
    const BuildId before = job->result.id;
    CacheResult *result = &job->result;
    *result = (CacheResult){.id = binary_build_id(binary)};
    if (writer->options.caches)
        cache_binary(binary, largest, result, first_error(writer));
    if (result->is_new)
        writer->has_added = true;
    if (result->id.size && !build_id_equal(&result->id, &binary->identity.build_id) &&
        !build_id_equal(&result->id, &before) && binary->identity.kind == BINARY_FILE)
        add_stand_in(writer, binary, result->id);
}

static const Binary *take_binary(CacheWriter *writer)
{
    LOCK_SCOPE(&writer->lock);
    while (writer->taken == writer->queue->len && !writer->is_closing)
        pthread_cond_wait(&writer->has_changed, &writer->lock);
    return writer->taken < writer->queue->len ? writer->queue->pdata[writer->taken++] : NULL;
}

/* True if no other job is queued. */
static bool finish_job(CacheWriter *writer)
{
    LOCK_SCOPE(&writer->lock);
    writer->finished = writer->taken;
    pthread_cond_broadcast(&writer->has_changed);
    return writer->taken == writer->queue->len;
}

static void *run_jobs(void *argument)
{
    CacheWriter *writer = argument;
    for (Job job = {0}; (job.binary = take_binary(writer)); job = (Job){0}) {
        const u64 room = build_id_cache_room(writer->cache);
        run_job(writer, &job, room > AMPLE_ROOM ? UINT64_MAX : room / ROOM_DIVISOR);
        g_array_append_val(writer->done, job);
        if (writer->options.caches && job.binary->identity.kind == BINARY_MODULE)
            g_ptr_array_add(writer->modules, (void *)job.binary);
        if (finish_job(writer) && writer->modules->len > writer->modules_cached) {
            kernel_symbols_cache_modules(writer->modules, first_error(writer));
            writer->modules_cached = writer->modules->len;
        }
    }
    return NULL;
}

CacheWriter *cache_writer_new(const CacheOptions *options)
{
    CacheWriter *writer = g_new(CacheWriter, 1);
    *writer = (CacheWriter){.options = *options,
                            .cache = build_id_cache_root(),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_changed = PTHREAD_COND_INITIALIZER,
                            .queue = g_ptr_array_new(),
                            .stand_ins = ARRAY_OF(BuildIdRecord),
                            .listed = g_hash_table_new(NULL, NULL),
                            .records = g_byte_array_new(),
                            .done = ARRAY_OF(Job),
                            .modules = g_ptr_array_new()};
    writer->options.caches =
        options->caches && build_id_cache_check_owner(writer->cache, &writer->error);
    writer->has_thread = thread_start(&writer->thread, run_jobs, writer) == 0;
    return writer;
}

/* If there is no thread, the queued jobs run now. */
static void close_queue(CacheWriter *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->is_closing = true;
    pthread_cond_broadcast(&writer->has_changed);
    pthread_mutex_unlock(&writer->lock);
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    writer->has_thread = false;
    run_jobs(writer);
}

void cache_writer_free(CacheWriter *writer)
{
    close_queue(writer);
    g_free(writer->cache);
    g_ptr_array_unref(writer->queue);
    g_array_unref(writer->stand_ins);
    g_hash_table_unref(writer->listed);
    g_byte_array_unref(writer->records);
    g_array_unref(writer->done);
    g_ptr_array_unref(writer->modules);
    arena_clear(&writer->arena);
    g_clear_error(&writer->error);
    g_free(writer);
}

bool cache_writer_caches(const CacheWriter *writer)
{
    return writer->options.caches;
}

void cache_writer_add_binary(CacheWriter *writer, const Binary *binary)
{
    LOCK_SCOPE(&writer->lock);
    g_ptr_array_add(writer->queue, (void *)binary);
    pthread_cond_broadcast(&writer->has_changed);
}

void cache_writer_await(CacheWriter *writer, u64 longest)
{
    if (longest == UINT64_MAX) {
        close_queue(writer);
        return;
    }
    const struct timespec deadline = timespec_from_ns(clock_now(CLOCK_REALTIME) + longest);
    LOCK_SCOPE(&writer->lock);
    while (writer->has_thread && writer->finished < writer->queue->len &&
           pthread_cond_timedwait(&writer->has_changed, &writer->lock, &deadline) != ETIMEDOUT)
        continue;
}

void cache_writer_take_records(CacheWriter *writer, GByteArray *out)
{
    LOCK_SCOPE(&writer->lock);
    pack_bytes(out, writer->records->data, writer->records->len);
    g_byte_array_set_size(writer->records, 0);
}

/* Caches the files that were put off until the end, and those that another command has removed from
 * the cache meanwhile. */
static void cache_missing(CacheWriter *writer)
{
    FOR_EACH(Job, job, writer->done) {
        CacheResult *result = &job->result;
        g_autofree char *path =
            result->item ? build_id_cache_path(writer->cache, &result->id, result->item) : NULL;
        result->is_due |= path && access(path, F_OK) != 0;
    }
    FOR_EACH(Job, job, writer->done)
        if (job->result.is_due)
            run_job(writer, job, UINT64_MAX);
    if (writer->modules->len)
        kernel_symbols_cache_modules(writer->modules, first_error(writer));
}

/* Recordings get moved and copied, so nothing shows that a build is no longer needed. Builds are
 * removed only to meet a limit that the user has set. */
static void apply_limit(CacheWriter *writer)
{
    const u64 limit = writer->options.cache_limit;
    const CacheTrim trim = build_id_cache_trim(writer->cache, limit, writer->options.began_at);
    if (trim.removed)
        error_set(first_error(writer), ERROR_EXHAUSTED,
                  "removed %u build%s that older recordings may need from %s, to keep it within "
                  "PERCH_CACHE_LIMIT",
                  trim.removed, plural(trim.removed), writer->cache);
    else if (limit == NO_CACHE_LIMIT && trim.size > USUAL_CACHE_SIZE)
        error_set(first_error(writer), ERROR_EXHAUSTED,
                  "%s holds %.1f GiB of binaries for recordings' names (perch buildid-cache --trim "
                  "removes the oldest, and PERCH_CACHE_LIMIT has record do so)",
                  writer->cache, (double)trim.size / (1 << 30));
}

const GArray *cache_writer_finish(CacheWriter *writer, const GError *other_error, GError **warning)
{
    close_queue(writer);
    cache_missing(writer);
    if (other_error && !writer->error)
        writer->error = g_error_copy(other_error);
    g_prefix_error(&writer->error, "not all binaries were cached: ");
    if (writer->has_added)
        apply_limit(writer);
    *warning = g_steal_pointer(&writer->error);
    return writer->stand_ins;
}
