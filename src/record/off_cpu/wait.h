/* One stretch in which a thread is off the CPU: asleep until its wake-up, and then runnable. */
#pragma once

#include "record/off_cpu/wait_sums.h"
#include "record/off_cpu/wakers.h"

typedef struct {
    u64 start, end;
    u64 asleep_at, awake_at; /* the wake-up is between these */
    u64 cgroup;              /* 0 if it is not known */
    i32 pid, tid, cpu;
    bool is_first; /* the wait from the thread's creation to its first run */
    bool is_of_preemption;
    CutReason cut;
    GBytes *chain; /* NULL if the stack's sample was lost, or could not be taken */
    SleepSite site;
    Waker waker;
    GBytes *waker_chain;
    ThreadExit exit; /* the last during the wait that may have ended it */
} OffCpuWait;

/* Records for the file, and the times that its samples span so far. */
typedef struct {
    GByteArray *records;
    u64 first_time, last_time;
} SampleOutput;

static inline void sample_output_add_time(SampleOutput *out, u64 time)
{
    out->first_time = MIN(out->first_time, time);
    out->last_time = MAX(out->last_time, time);
}

/* Where finished waits go. */
typedef struct {
    const Event *events[WAIT_KINDS];
    SampleOutput *out;
    u64 mean_delay; /* a moving mean of the measured run queue delays after wake-ups */
    u64 threshold;  /* shorter waits go to `sums` */
    WaitSums sums;
} WaitWriter;

static inline u64 wait_uncertainty(const OffCpuWait *wait)
{
    return wait->awake_at - wait->asleep_at;
}

static inline void wait_clear(void *wait)
{
    g_clear_pointer(&((OffCpuWait *)wait)->chain, g_bytes_unref);
    g_clear_pointer(&((OffCpuWait *)wait)->waker_chain, g_bytes_unref);
}

/*
 * For one thread, estimates the times of wake-ups that no tracepoint recorded. The scheduler sums
 * each thread's time on the run queue (run_delay in schedstat). The growth of that sum between two
 * readings, less the delays that were measured directly, belongs to the other wake-ups.
 */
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
