/*
 * Estimates the times of wake-ups that no tracepoint recorded. The scheduler sums each thread's
 * time on the run queue (run_delay in schedstat). The growth of that sum between two readings, less
 * the delays that were measured directly, belongs to the other wake-ups.
 */
#pragma once

#include "record/off_cpu/wait.h"

/* The state for one thread. */
typedef struct {
    GArray *held;  /* OffCpuWait: those that ended since the last reading; or NULL */
    u64 accounted; /* what the sum would be without the held waits' uncertain parts */
    bool is_known; /* whether `accounted` is valid */
} RunDelay;

/* Takes ownership of a finished wait, and writes it at once if its wake-up time is certain. */
void run_delay_add(RunDelay *delay, OffCpuWait *wait, WaitWriter *writer);

/* Writes the held waits, using a reading of the sum from after they ended. If the thread
 * `is_queued`, the sum may include part of its current wait, which the next reading corrects. */
void run_delay_divide(RunDelay *delay, u64 sum, bool is_queued, WaitWriter *writer);

/* Writes the held waits without a reading, using the mean of recent delays. */
void run_delay_estimate(RunDelay *delay, WaitWriter *writer);

void run_delay_clear(RunDelay *delay);
