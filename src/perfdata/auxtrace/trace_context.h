/* What a hardware trace lacks, and other records supply: the recording's clock, and the thread that
 * each CPU was running. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sample.h"

/* From a counter's ticks to nanoseconds, as <linux/perf_event.h> describes. */
typedef struct {
    u64 shift, multiplier, zero; /* the multiplier is 0 if the rate is unknown */
    u64 cycles, mask;            /* for a counter that wraps */
    bool wraps;
} TickRate;

static inline u64 ticks_to_time(const TickRate *rate, u64 ticks)
{
    if (rate->wraps)
        ticks = rate->cycles + ((ticks - rate->cycles) & rate->mask);
    return rate->zero + multiply_and_shift(ticks, rate->multiplier, rate->shift);
}

typedef struct {
    const Header *header;
    TickRate rate;
    u64 latest;             /* the time of the newest record so far */
    GArray *cpus;           /* the switches of each */
    InternTable *processes; /* from a tid to its pid */
} TraceContext;

void trace_context_init(TraceContext *context, const Header *header);
void trace_context_clear(TraceContext *context);

/* Call this for every record, in the file's order. */
void trace_context_observe(TraceContext *context, const Record *record);

/* Sets `thread` if the CPU's switches tell it. Returns the time of the next one, or UINT64_MAX. */
u64 trace_context_find_thread(const TraceContext *context, i32 cpu, u64 time, ThreadId *thread);
ThreadId trace_context_thread_of(const TraceContext *context, i32 tid);
