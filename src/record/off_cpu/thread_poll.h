/* Polls threads' states and scheduler statistics in /proc, at a bounded cost. */
#pragma once

#include "system/schedstat.h"

#include <time.h>

/* The shortest time between polls. */
#define POLL_INTERVAL (20 * NS_PER_MS)

typedef struct {
    u64 time; /* just before the rest was read */
    ThreadState state;
    bool has_run_delay;
    u64 run_delay;
} ThreadReading;

ThreadReading thread_poll(pid_t pid, pid_t tid, clockid_t clock, bool wants_run_delay);

/* Limits repeated work to a twentieth of a CPU. */
typedef struct {
    u64 next_at, cpu_time;
} PollBudget;

/* False if it is too soon. Otherwise do the work, and then call poll_budget_end. */
bool poll_budget_begin(PollBudget *budget);
void poll_budget_end(PollBudget *budget);
