/*
 * Placing the wake-ups that no tracepoint showed. The scheduler sums the time that each thread
 * waits for a CPU. What that sum gained between two readings, less the waits that were seen whole,
 * followed the other wake-ups.
 */
#pragma once

#include "record/off_cpu/wait.h"

/* Of one thread. */
typedef struct {
    GArray *held;  /* Wait: those that ended since the last reading; NULL if there are none */
    u64 accounted; /* what the sum would be without their uncertain parts */
    bool is_known; /* whether `accounted` is */
} RunDelay;

/* Takes over a wait that has ended. It is written at once if its wake-up is certain. */
void run_delay_add(RunDelay *delay, OffCpuWait *wait, WaitWriter *writer);

/* Writes the held waits, by a reading from after their ends. If the thread was `is_queued`, the sum
 * may have a part of that wait too, which the next reading makes up for. */
void run_delay_divide(RunDelay *delay, u64 sum, bool is_queued, WaitWriter *writer);

/* Writes them without a reading, as if they were like other threads' latest. */
void run_delay_estimate(RunDelay *delay, WaitWriter *writer);

void run_delay_clear(RunDelay *delay);
