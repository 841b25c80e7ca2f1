/* The scheduler's statistics for a thread, which /proc gives without privilege. */
#pragma once

#include "system/process.h"

/* The total nanoseconds that the thread has waited on a run queue. A wait is added once it is over,
 * or when the thread migrates. Returns false if the thread is gone, or the kernel keeps no count.
 */
bool schedstat_run_delay(pid_t pid, pid_t tid, u64 *delay);

/* Whether this process is in the initial PID namespace, whose ids tracepoints use. */
bool schedstat_ids_are_global(void);
