#include "base/os/thread_pool.h"

#include "base/lock.h"
#include "base/os/thread.h"

typedef struct {
    Pool *pool;
    pthread_t thread;
    unsigned number;
} Helper;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    PoolTask *task;
    void *context;
    size_t count, started, ended;
    bool closing;
    unsigned size;
    Helper *helpers;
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

static void *help(void *argument)
{
    Helper *helper = argument;
    Pool *pool = helper->pool;
    thread_allow_broken_pipe();
    LOCK_SCOPE(&pool->lock);
    while (pool_work(pool, helper->number), !pool->closing)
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
        .helpers = g_new(Helper, workers),
    };
    /* Under a tight limit on threads or address space, fewer helpers will do. */
    for (pool->size = 1; pool->size < workers; pool->size++) {
        Helper *helper = &pool->helpers[pool->size];
        *helper = (Helper){.pool = pool, .number = pool->size};
        if (thread_start(&helper->thread, help, helper) != 0)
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
        pthread_join(pool->helpers[i].thread, NULL);
    g_free(pool->helpers);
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
