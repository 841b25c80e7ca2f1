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

/* With less room, a file that would take much of it waits for the end, as the recording may be on
 * the same disk. */
enum { AMPLE_ROOM = 1 << 30, SMALL_PART = 16 };

typedef struct {
    const Binary *binary;
    Keeping keeping;
} Job;

struct Keeper {
    KeepingOptions options;
    char *cache;
    u64 began_at;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GPtrArray *queue;
    guint taken, finished;
    bool is_closing, has_added;
    GArray *stand_ins;
    GHashTable *listed; /* from a binary to its place in `stand_ins`, plus one */
    GByteArray *records;
    Arena arena;

    /* The thread's own. */
    GArray *done;       /* Job */
    GPtrArray *modules; /* they wait for a pause, and then share one reading of kallsyms */
    guint modules_kept;
    GError *trouble; /* the first; one file that cannot be kept must not cost the others */
};

static void add_stand_in(Keeper *keeper, const Binary *binary, BuildId id)
{
    LOCK_SCOPE(&keeper->lock);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(keeper->listed, binary));
    if (!number) {
        g_autofree char *path = binary_stand_in_path(&binary->identity);
        const BuildIdRecord entry = {id, PERF_RECORD_MISC_USER,
                                     arena_string(&keeper->arena, path, strlen(path))};
        number = g_array_append_val(keeper->stand_ins, entry)->len;
        g_hash_table_insert(keeper->listed, (void *)binary, GUINT_TO_POINTER(number));
    }
    BuildIdRecord *entry = &g_array_index(keeper->stand_ins, BuildIdRecord, number - 1);
    entry->id = id;
    pack_build_id(keeper->records, RECORD_BUILD_ID, entry);
}

static void note_addition(Keeper *keeper)
{
    LOCK_SCOPE(&keeper->lock);
    keeper->has_added = true;
}

void keeper_add_stand_in(Keeper *keeper, const Binary *binary, BuildId id)
{
    add_stand_in(keeper, binary, id);
    if (!build_id_is_of_nothing(&id))
        note_addition(keeper);
}

static GError **first_trouble(Keeper *keeper)
{
    return keeper->trouble ? NULL : &keeper->trouble;
}

static void do_job(Keeper *keeper, Job *job, u64 largest)
{
    const Binary *binary = job->binary;
    const BuildId before = job->keeping.id;
    Keeping *keeping = &job->keeping;
    *keeping = (Keeping){binary_build_id(binary)};
    if (keeper->options.caches)
        binary_keep(binary, largest, keeping, first_trouble(keeper));
    if (keeping->is_new)
        note_addition(keeper);
    if (keeping->id.size && !build_id_equal(&keeping->id, &binary->identity.build_id) &&
        !build_id_equal(&keeping->id, &before) && binary->identity.kind == BINARY_FILE)
        add_stand_in(keeper, binary, keeping->id);
}

static const Binary *take_binary(Keeper *keeper)
{
    LOCK_SCOPE(&keeper->lock);
    while (keeper->taken == keeper->queue->len && !keeper->is_closing)
        pthread_cond_wait(&keeper->has_changed, &keeper->lock);
    return keeper->taken < keeper->queue->len ? keeper->queue->pdata[keeper->taken++] : NULL;
}

/* True if no other waits. */
static bool finish_job(Keeper *keeper)
{
    LOCK_SCOPE(&keeper->lock);
    keeper->finished = keeper->taken;
    pthread_cond_broadcast(&keeper->has_changed);
    return keeper->taken == keeper->queue->len;
}

static void *do_jobs(void *argument)
{
    Keeper *keeper = argument;
    for (Job job = {0}; (job.binary = take_binary(keeper)); job = (Job){0}) {
        const u64 room = build_cache_room(keeper->cache);
        do_job(keeper, &job, room > AMPLE_ROOM ? UINT64_MAX : room / SMALL_PART);
        g_array_append_val(keeper->done, job);
        if (keeper->options.caches && job.binary->identity.kind == BINARY_MODULE)
            g_ptr_array_add(keeper->modules, (void *)job.binary);
        if (finish_job(keeper) && keeper->modules->len > keeper->modules_kept) {
            kernel_symbols_keep_modules(keeper->modules, first_trouble(keeper));
            keeper->modules_kept = keeper->modules->len;
        }
    }
    return NULL;
}

Keeper *keeper_new(const KeepingOptions *options)
{
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){*options,
                       build_cache_root(),
                       clock_now(CLOCK_REALTIME),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_changed = PTHREAD_COND_INITIALIZER,
                       .queue = g_ptr_array_new(),
                       .stand_ins = ARRAY_OF(BuildIdRecord),
                       .listed = g_hash_table_new(NULL, NULL),
                       .records = g_byte_array_new(),
                       .done = ARRAY_OF(Job),
                       .modules = g_ptr_array_new()};
    keeper->options.caches =
        options->caches && build_cache_check_owner(keeper->cache, &keeper->trouble);
    keeper->has_thread = thread_start(&keeper->thread, do_jobs, keeper) == 0;
    return keeper;
}

/* Without a thread, the jobs have waited until now. */
static void close_queue(Keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->is_closing = true;
    pthread_cond_broadcast(&keeper->has_changed);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->has_thread)
        pthread_join(keeper->thread, NULL);
    keeper->has_thread = false;
    do_jobs(keeper);
}

void keeper_free(Keeper *keeper)
{
    close_queue(keeper);
    g_free(keeper->cache);
    g_ptr_array_unref(keeper->queue);
    g_array_unref(keeper->stand_ins);
    g_hash_table_unref(keeper->listed);
    g_byte_array_unref(keeper->records);
    g_array_unref(keeper->done);
    g_ptr_array_unref(keeper->modules);
    arena_clear(&keeper->arena);
    g_clear_error(&keeper->trouble);
    g_free(keeper);
}

bool keeper_caches(const Keeper *keeper)
{
    return keeper->options.caches;
}

void keeper_succeed(Keeper *keeper, const Keeper *earlier)
{
    keeper->began_at = earlier->began_at;
}

void keeper_add_binary(Keeper *keeper, const Binary *binary)
{
    LOCK_SCOPE(&keeper->lock);
    g_ptr_array_add(keeper->queue, (void *)binary);
    pthread_cond_broadcast(&keeper->has_changed);
}

void keeper_await(Keeper *keeper, u64 longest)
{
    if (longest == UINT64_MAX) {
        close_queue(keeper);
        return;
    }
    const u64 until = clock_now(CLOCK_REALTIME) + longest;
    const struct timespec deadline = {(time_t)(until / NS_PER_SECOND),
                                      (long)(until % NS_PER_SECOND)};
    LOCK_SCOPE(&keeper->lock);
    while (keeper->has_thread && keeper->finished < keeper->queue->len &&
           pthread_cond_timedwait(&keeper->has_changed, &keeper->lock, &deadline) != ETIMEDOUT)
        continue;
}

void keeper_take_records(Keeper *keeper, GByteArray *out)
{
    LOCK_SCOPE(&keeper->lock);
    pack_bytes(out, keeper->records->data, keeper->records->len);
    g_byte_array_set_size(keeper->records, 0);
}

/* Some have waited for the end, and another command may have removed others meanwhile. */
static void keep_what_is_missing(Keeper *keeper)
{
    FOR_EACH(Job, job, keeper->done) {
        Keeping *keeping = &job->keeping;
        g_autofree char *path =
            keeping->item ? build_cache_path(keeper->cache, &keeping->id, keeping->item) : NULL;
        keeping->is_due |= path && access(path, F_OK) != 0;
    }
    FOR_EACH(Job, job, keeper->done)
        if (job->keeping.is_due)
            do_job(keeper, job, UINT64_MAX);
    if (keeper->modules->len)
        kernel_symbols_keep_modules(keeper->modules, first_trouble(keeper));
}

/* Recordings get moved and copied, so nothing shows that a build is no longer needed. Only a limit
 * that the user has set removes any. */
static void apply_limit(Keeper *keeper)
{
    const u64 limit = keeper->options.cache_limit;
    const CacheTrim trim = build_cache_trim(keeper->cache, limit, keeper->began_at);
    if (trim.removed)
        error_set(first_trouble(keeper),
                  "removed %u build%s that older recordings may need from %s, to keep it within "
                  "PERCH_CACHE_LIMIT",
                  trim.removed, plural(trim.removed), keeper->cache);
    else if (limit == NO_CACHE_LIMIT && trim.size > USUAL_CACHE_SIZE)
        error_set(first_trouble(keeper),
                  "%s holds %.1f GiB of binaries for recordings' names (perch buildid-cache --trim "
                  "removes the oldest, and PERCH_CACHE_LIMIT has record do so)",
                  keeper->cache, (double)trim.size / (1 << 30));
}

const GArray *keeper_finish(Keeper *keeper, const GError *other_trouble)
{
    close_queue(keeper);
    keep_what_is_missing(keeper);
    if (other_trouble && !keeper->trouble)
        keeper->trouble = g_error_copy(other_trouble);
    g_prefix_error(&keeper->trouble, "not all binaries were cached: ");
    if (keeper->has_added)
        apply_limit(keeper);
    return keeper->stand_ins;
}

const GError *keeper_trouble(const Keeper *keeper)
{
    return keeper->trouble;
}
