/* Reading threads' states and statistics from /proc again and again, at a bounded cost. */
#pragma once

#include "system/schedstat.h"

#include <time.h>

/* How often the recorder looks, at best. */
#define POLL_INTERVAL (20 * NS_PER_MS)

typedef struct {
    u64 time; /* just before the rest was read */
    ThreadState state;
    bool has_run_delay;
    u64 run_delay;
} ThreadReading;

ThreadReading thread_poll(pid_t pid, pid_t tid, clockid_t clock, bool wants_run_delay);

/* Keeps some work that is done again and again to a twentieth of a CPU. */
typedef struct {
    u64 next_at, cpu_time;
} PollBudget;

/* False if it is too soon. Otherwise, do the work and end it. */
bool poll_budget_begin(PollBudget *budget);
void poll_budget_end(PollBudget *budget);
