#include "record/off_cpu/thread_poll.h"

#include "kernel/clock.h"

enum { MOST_ATTEMPTS = 3, IDLE_PER_WORK = 19 };

/* A reading that takes longer than this was preempted, so its time is wrong. */
#define LONGEST_READING (NS_PER_MS / 2)

ThreadReading thread_poll(pid_t pid, pid_t tid, clockid_t clock, bool wants_run_delay)
{
    ThreadReading reading = {0};
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        reading.time = clock_now(clock);
        reading.state = thread_run_state(pid, tid);
        reading.has_run_delay =
            wants_run_delay && schedstat_run_delay(pid, tid, &reading.run_delay);
        if (clock_now(clock) - reading.time < LONGEST_READING)
            break;
    }
    return reading;
}

bool poll_budget_begin(PollBudget *budget)
{
    budget->cpu_time = clock_now(CLOCK_THREAD_CPUTIME_ID);
    return clock_now(CLOCK_MONOTONIC) >= budget->next_at;
}

void poll_budget_end(PollBudget *budget)
{
    const u64 cost = clock_now(CLOCK_THREAD_CPUTIME_ID) - budget->cpu_time;
    budget->next_at = clock_now(CLOCK_MONOTONIC) + IDLE_PER_WORK * cost;
}
