#include "base/os/thread_pool.h"

#include "base/lock.h"
#include "base/os/thread.h"

typedef struct {
    Pool *pool;
    pthread_t thread;
    unsigned number;
} PoolThread;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    PoolTask *task;
    void *context;
    size_t count, started, ended;
    bool closing;
    unsigned size;
    PoolThread *members;
};

/* Called, and returns, with the lock held. */
static void pool_work(Pool *pool, unsigned worker)
{
    while (pool->started < pool->count) {
        size_t index = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, index, worker);
        pthread_mutex_lock(&pool->lock);
        if (++pool->ended == pool->count)
            pthread_cond_signal(&pool->is_done);
    }
}

static void *run_thread(void *argument)
{
    PoolThread *member = argument;
    Pool *pool = member->pool;
    thread_allow_broken_pipe();
    LOCK_SCOPE(&pool->lock);
    while (pool_work(pool, member->number), !pool->closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    return NULL;
}

Pool *pool_new(unsigned workers)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .is_done = PTHREAD_COND_INITIALIZER,
        .members = g_new(PoolThread, workers),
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

void pool_start(Pool *pool, PoolTask *task, void *context, size_t count)
{
    LOCK_SCOPE(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->started = pool->ended = 0;
    pthread_cond_broadcast(&pool->has_work);
}

void pool_finish(Pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    pool_work(pool, 0);
    while (pool->ended < pool->count)
        pthread_cond_wait(&pool->is_done, &pool->lock);
}

void pool_run(Pool *pool, PoolTask *task, void *context, size_t count)
{
    pool_start(pool, task, context, count);
    pool_finish(pool);
}
