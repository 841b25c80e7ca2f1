#include "base/os/thread_pool.h"

#include "base/lock.h"
#include "base/os/thread.h"

typedef struct {
    Pool *pool;
    pthread_t thread;
    unsigned number;
    unsigned tasks; /* how many it is inside */
} PoolThread;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_progress; /* the second is for those that wait on others */
    PoolJob *jobs;                         /* those with tasks yet to start, oldest first */
    PoolJob *background;
    bool closing;
    unsigned size;
    unsigned started; /* of its own threads */
    PoolThread *members;
};

static PoolJob **link_to(PoolJob **list, const PoolJob *job)
{
    PoolJob **link = list;
    while (*link != job)
        link = &(*link)->next;
    return link;
}

/* Runs the job's next task. Called, and returns, with the lock held. */
static void pool_work(Pool *pool, PoolJob *job, PoolThread *member)
{
    const size_t index = job->started++;
    if (job->started == job->count)
        *link_to(job == pool->background ? &pool->background : &pool->jobs, job) = job->next;
    member->tasks++;
    pthread_mutex_unlock(&pool->lock);
    job->task(job->context, index, member->number);
    pthread_mutex_lock(&pool->lock);
    member->tasks--;
    if (++job->ended == job->count)
        pthread_cond_broadcast(&pool->has_progress);
}

static void *run_thread(void *argument)
{
    PoolThread *member = argument;
    Pool *pool = member->pool;
    thread_allow_broken_pipe();
    LOCK_SCOPE(&pool->lock);
    pool->started++;
    pthread_cond_broadcast(&pool->has_progress);
    while (!pool->closing)
        if (pool->background || pool->jobs)
            pool_work(pool, pool->background ?: pool->jobs, member);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    return NULL;
}

Pool *pool_new(unsigned workers)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_progress = PTHREAD_COND_INITIALIZER,
        .members = g_new0(PoolThread, MAX(workers, 1)),
    };
    /* Under a tight limit on threads or address space, make do with fewer threads. */
    for (pool->size = 1; pool->size < workers; pool->size++) {
        PoolThread *member = &pool->members[pool->size];
        *member = (PoolThread){.pool = pool, .number = pool->size};
        if (thread_start(&member->thread, run_thread, member) != 0)
            break;
    }
    return pool;
}

void pool_wait_for_threads(Pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    while (pool->started < pool->size - 1)
        pthread_cond_wait(&pool->has_progress, &pool->lock);
}

void pool_free(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 1; i < pool->size; i++)
        pthread_join(pool->members[i].thread, NULL);
    g_free(pool->members);
    g_free(pool);
}

unsigned pool_size(const Pool *pool)
{
    return pool->size;
}

static void add_job(Pool *pool, PoolJob *job, size_t helpers)
{
    job->started = job->ended = 0;
    job->next = NULL;
    if (!job->count)
        return;
    LOCK_SCOPE(&pool->lock);
    *link_to(&pool->jobs, NULL) = job;
    for (size_t i = 0; i < MIN(helpers, pool->size - 1); i++)
        pthread_cond_signal(&pool->has_work);
    if (helpers)
        pthread_cond_broadcast(&pool->has_progress);
}

void pool_start(Pool *pool, PoolJob *job)
{
    add_job(pool, job, job->count);
}

void pool_start_in_background(Pool *pool, PoolJob *job)
{
    LOCK_SCOPE(&pool->lock);
    *link_to(&pool->background, NULL) = job;
    pthread_cond_signal(&pool->has_work);
}

static PoolThread *calling_member(const Pool *pool)
{
    unsigned number = pool->size - 1;
    while (number && !pthread_equal(pool->members[number].thread, pthread_self()))
        number--;
    return &pool->members[number];
}

void pool_finish(Pool *pool, PoolJob *job)
{
    PoolThread *member = calling_member(pool);
    LOCK_SCOPE(&pool->lock);
    while (job->ended < job->count) {
        /* Inside a task, take on no other job: it might need a lock that the task holds. */
        PoolJob *next = job->started < job->count ? job : member->tasks ? NULL : pool->jobs;
        if (next)
            pool_work(pool, next, member);
        else
            pthread_cond_wait(&pool->has_progress, &pool->lock);
    }
}

void pool_run(Pool *pool, PoolTask *task, void *context, size_t count)
{
    if (!pool) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    PoolJob job = {.task = task, .context = context, .count = count};
    add_job(pool, &job, count - 1);
    pool_finish(pool, &job);
}

typedef struct {
    PoolRangeTask *task;
    void *context;
    size_t count, per_task;
} RangeJob;

static void run_range(void *context, size_t index, unsigned worker)
{
    const RangeJob *job = context;
    const size_t first = index * job->per_task;
    job->task(job->context, first, MIN(first + job->per_task, job->count), worker);
}

void pool_run_ranges(Pool *pool, PoolRangeTask *task, void *context, size_t count, size_t per_task)
{
    RangeJob job = {.task = task, .context = context, .count = count, .per_task = per_task};
    pool_run(pool, run_range, &job, (count + per_task - 1) / per_task);
}

typedef struct {
    PoolArenaTask *task;
    void *context;
    Arena *arenas; /* by worker */
} ArenaJob;

static void run_with_arena(void *context, size_t first, size_t end, unsigned worker)
{
    const ArenaJob *job = context;
    Arena arena = job->arenas[worker]; /* its neighbours share a cache line with it */
    job->task(job->context, first, end, &arena);
    job->arenas[worker] = arena;
}

void pool_run_with_arenas(Pool *pool, PoolArenaTask *task, void *context, size_t count,
                          size_t per_task, Arena *owner)
{
    if (!pool || count <= per_task) {
        task(context, 0, count, owner);
        return;
    }
    g_autofree Arena *arenas = g_new0(Arena, pool->size);
    pool_run_ranges(pool, run_with_arena,
                    &(ArenaJob){.task = task, .context = context, .arenas = arenas}, count,
                    per_task);
    for (unsigned i = 0; i < pool->size; i++)
        arena_adopt(owner, &arenas[i]);
}

void *worker_memory_new(size_t size)
{
    size = (size / CACHE_LINE_PAIR + 1) * CACHE_LINE_PAIR;
    void *memory = aligned_alloc(CACHE_LINE_PAIR, size);
    if (!memory)
        g_error("failed to allocate %zu bytes", size);
    return memset(memory, 0, size);
}
