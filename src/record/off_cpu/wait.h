/* One stretch in which a thread is off the CPU: asleep until its wake-up, and then runnable. */
#pragma once

#include "perfdata/sample.h"

typedef struct {
    u64 start, end;
    u64 asleep_at, awake_at; /* the wake-up is between these */
    i32 pid, tid, cpu;
    bool is_first; /* the wait from the thread's creation to its first run */
    bool is_of_preemption;
    Cut cut;
    GBytes *chain; /* NULL if the stack's sample was lost, or could not be taken */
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
} WaitWriter;

/* Writes a sample for the sleep and one for the run queue delay, unless empty. Each has the time of
 * its end. */
void wait_write(const WaitWriter *writer, const OffCpuWait *wait, u64 woken_at, Wakeup wakeup);
void wait_add_to_mean_delay(WaitWriter *writer, u64 delay);

static inline u64 wait_uncertainty(const OffCpuWait *wait)
{
    return wait->awake_at - wait->asleep_at;
}

static inline void wait_clear(void *wait)
{
    g_clear_pointer(&((OffCpuWait *)wait)->chain, g_bytes_unref);
}
