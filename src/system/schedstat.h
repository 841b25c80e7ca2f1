/* What /proc tells of a thread and the scheduler, without privilege. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

typedef enum {
    THREAD_UNREADABLE,
    THREAD_OF_KERNEL,
    THREAD_RUNNABLE,
    THREAD_NOT_RUNNABLE
} ThreadState;

/* A thread that is running is runnable too. */
ThreadState schedstat_state(pid_t pid, pid_t tid);

/* The nanoseconds that it has ever waited for a CPU. A wait is added once it is over, or when the
 * thread moves to another run queue. False if the thread is gone, or the kernel keeps no count. */
bool schedstat_run_delay(pid_t pid, pid_t tid, u64 *delay);

/* Whether tracepoints give the ids that this process knows threads by. */
bool schedstat_ids_are_global(void);
