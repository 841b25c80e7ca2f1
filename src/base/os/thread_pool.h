/* Threads that share out numbered tasks. The calling thread is worker 0. */
#pragma once

#include "base/types.h"

typedef struct Pool Pool;

/* Tasks start in order of `index`. */
typedef void PoolTask(void *context, size_t index, unsigned worker);

Pool *pool_new(unsigned workers);
void pool_free(Pool *pool);
unsigned pool_size(const Pool *pool);

/* Starts the other workers and returns at once. The caller must then call pool_finish. */
void pool_start(Pool *pool, PoolTask *task, void *context, size_t count);
/* Runs the remaining tasks on this thread too, and returns when every task has ended. */
void pool_finish(Pool *pool);
void pool_run(Pool *pool, PoolTask *task, void *context, size_t count);
