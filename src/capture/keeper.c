#include "capture/keeper.h"

#include "base/arena.h"
#include "base/lock.h"
#include "base/suspect_file.h"
#include "base/thread.h"
#include "binary/build_cache.h"
#include "binary/keep.h"
#include "binary/kernel_symbols.h"
#include "kernel/clock.h"

enum { AMPLE_ROOM = 1 << 30, MOST_IN_MEMORY = 256 << 20 };

typedef struct {
    const Binary *binary;
    GBytes *content; /* of a JIT's file */
    u64 memory;      /* that is set aside for a copy of that */
} Job;

struct Keeper {
    KeepingOptions options;
    char *cache;
    u64 began_at;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    GArray *jobs;
    guint taken;
    u64 memory_left;
    bool is_closing;

    /* The thread's own. */
    GArray *stand_ins;
    GPtrArray *modules; /* they wait for a pause, and then share one reading of kallsyms */
    Arena arena;
    bool has_added;
    GError *trouble; /* the first; one file that cannot be kept must not cost the others */
};

static void add_stand_in(Keeper *keeper, const Binary *binary, BuildId id)
{
    g_autofree char *path = binary_stand_in_path(&binary->identity);
    const BuildIdRecord entry = {id, PERF_RECORD_MISC_USER,
                                 arena_string(&keeper->arena, path, strlen(path))};
    g_array_append_val(keeper->stand_ins, entry);
}

static GError **first_trouble(Keeper *keeper)
{
    return keeper->trouble ? NULL : &keeper->trouble;
}

static void keep_binary(Keeper *keeper, const Binary *binary)
{
    const KeepingOptions *options = &keeper->options;
    Keeping keeping = {binary_build_id(binary)};
    if (options->caches && (keeping.id.size || options->lists_build_ids))
        binary_keep(binary, &keeping, first_trouble(keeper));
    if (options->caches && binary->identity.kind == BINARY_MODULE)
        g_ptr_array_add(keeper->modules, (void *)binary);
    keeper->has_added |= keeping.is_new;
    if (keeping.id.size && !build_id_equal(&keeping.id, &binary->identity.build_id) &&
        binary->identity.kind == BINARY_FILE)
        add_stand_in(keeper, binary, keeping.id);
}

static void keep_jit_file(Keeper *keeper, const Binary *binary, GBytes *content)
{
    const KeptFile kept = {build_id_stand_in(bytes_view(content)), binary->identity.path,
                           CACHED_JIT, content};
    if (!build_is_cached(keeper->cache, &kept.id, kept.item) &&
        !build_cache_add(keeper->cache, &kept, -1, first_trouble(keeper)))
        return;
    build_cache_touch(keeper->cache, &kept.id);
    keeper->has_added = true;
    add_stand_in(keeper, binary, kept.id);
}

/* Unless there is ample room, jobs wait for the end, as the recording may be on the same disk. */
static bool take_job(Keeper *keeper, Job *job)
{
    const bool has_room = build_cache_room(keeper->cache) > AMPLE_ROOM;
    LOCK_SCOPE(&keeper->lock);
    while ((keeper->taken == keeper->jobs->len || !has_room) && !keeper->is_closing)
        pthread_cond_wait(&keeper->has_changed, &keeper->lock);
    if (keeper->taken == keeper->jobs->len)
        return false;
    *job = g_array_index(keeper->jobs, Job, keeper->taken++);
    return true;
}

/* True if no other waits. */
static bool finish_job(Keeper *keeper, const Job *job)
{
    LOCK_SCOPE(&keeper->lock);
    keeper->memory_left += job->memory;
    return keeper->taken == keeper->jobs->len;
}

static void *do_jobs(void *argument)
{
    Keeper *keeper = argument;
    for (Job job; take_job(keeper, &job);) {
        if (job.content)
            keep_jit_file(keeper, job.binary, job.content);
        else
            keep_binary(keeper, job.binary);
        g_bytes_unref(job.content);
        if (finish_job(keeper, &job) && keeper->modules->len) {
            kernel_symbols_keep_modules(keeper->modules, first_trouble(keeper));
            g_ptr_array_set_size(keeper->modules, 0);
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
                       .jobs = ARRAY_OF(Job),
                       .memory_left = MOST_IN_MEMORY,
                       .stand_ins = ARRAY_OF(BuildIdRecord),
                       .modules = g_ptr_array_new()};
    keeper->options.caches =
        options->caches && build_cache_check_owner(keeper->cache, &keeper->trouble);
    keeper->has_thread = thread_start(&keeper->thread, do_jobs, keeper) == 0;
    return keeper;
}

/* Without a thread, the jobs have waited until now. */
static void await_jobs(Keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->is_closing = true;
    pthread_cond_signal(&keeper->has_changed);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->has_thread)
        pthread_join(keeper->thread, NULL);
    keeper->has_thread = false;
    do_jobs(keeper);
}

void keeper_free(Keeper *keeper)
{
    await_jobs(keeper);
    g_free(keeper->cache);
    g_array_unref(keeper->jobs);
    g_array_unref(keeper->stand_ins);
    g_ptr_array_unref(keeper->modules);
    arena_clear(&keeper->arena);
    g_clear_error(&keeper->trouble);
    g_free(keeper);
}

static void add_job(Keeper *keeper, Job job)
{
    LOCK_SCOPE(&keeper->lock);
    g_array_append_val(keeper->jobs, job);
    pthread_cond_signal(&keeper->has_changed);
}

void keeper_add_binary(Keeper *keeper, const Binary *binary)
{
    add_job(keeper, (Job){binary});
}

/* Returns `size`, or 0 if the jobs that wait have left too little. */
static u64 reserve_memory(Keeper *keeper, u64 size)
{
    LOCK_SCOPE(&keeper->lock);
    const u64 reserved = size <= keeper->memory_left ? size : 0;
    keeper->memory_left -= reserved;
    return reserved;
}

void keeper_add_jit_file(Keeper *keeper, const Binary *binary, GBytes *mapped)
{
    if (!mapped || !keeper->options.caches) {
        g_bytes_unref(mapped);
        return;
    }
    const u64 memory = reserve_memory(keeper, g_bytes_get_size(mapped));
    add_job(keeper, (Job){binary, file_snapshot(mapped, memory), memory});
}

const GArray *keeper_finish(Keeper *keeper)
{
    await_jobs(keeper);
    if (keeper->has_added)
        build_cache_trim(keeper->cache, keeper->options.cache_limit, keeper->began_at);
    return keeper->stand_ins;
}

const GError *keeper_trouble(const Keeper *keeper)
{
    return keeper->trouble;
}
