/* Threads that share out numbered tasks. The thread that made the pool is worker 0. */
#pragma once

#include "base/arena.h"

enum { CACHE_LINE_PAIR = 128 }; /* prefetchers fetch both, and some arm64 lines are as long */

typedef struct Pool Pool;

/* Tasks start in order of `index`. */
typedef void PoolTask(void *context, size_t index, unsigned worker);

/* Set the first three members. */
typedef struct PoolJob {
    PoolTask *task;
    void *context;
    size_t count;
    size_t started, ended;
    struct PoolJob *next;
} PoolJob;

Pool *pool_new(unsigned workers);
/* Returns once every thread has started. Call it before a fork: a starting thread allocates, and a
 * sanitizer's allocator stays locked in the child. */
void pool_wait_for_threads(Pool *pool);
void pool_free(Pool *pool);
unsigned pool_size(const Pool *pool);

/* Hands a job to the other workers and returns at once. They take older jobs first. */
void pool_start(Pool *pool, PoolJob *job);
/* Runs the job's remaining tasks on this thread too, and returns when they have all ended. */
void pool_finish(Pool *pool, PoolJob *job);
/* For long work that nothing waits for, and that worker 0 must not be held up by. The job may never
 * run, so it is not finished: it must last as long as the pool. */
void pool_start_in_background(Pool *pool, PoolJob *job);
/* Starts and finishes a job. A task may call this too. With no pool, the caller is worker 0. */
void pool_run(Pool *pool, PoolTask *task, void *context, size_t count);

/* As pool_run, for items too small to be a task each: a task gets those from `first` to `end`. */
typedef void PoolRangeTask(void *context, size_t first, size_t end, unsigned worker);
void pool_run_ranges(Pool *pool, PoolRangeTask *task, void *context, size_t count, size_t per_task);

/* As pool_run_ranges, for tasks that allocate. Each gets an arena that no other is using, and in
 * the end `owner` has all the memory. */
typedef void PoolArenaTask(void *context, size_t first, size_t end, Arena *arena);
void pool_run_with_arenas(Pool *pool, PoolArenaTask *task, void *context, size_t count,
                          size_t per_task, Arena *owner);

/* Zeroed memory for what one worker writes often, on cache lines of its own. Free it with free. */
void *worker_memory_new(size_t size);
