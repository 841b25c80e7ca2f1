/* An event that takes more samples in one tick than kernel.perf_event_max_sample_rate allows is
 * stopped until the next tick. The kernel writes THROTTLE and UNTHROTTLE records for each stream:
 * the event as opened on one CPU, or as inherited by one thread there. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* One event's throttling so far. It starts zeroed. */
typedef struct {
    u64 times;
    u64 timed, timed_ns; /* stops that ended by the next tick, so that their length is known */
    GHashTable *began;   /* by stream, the start time of a stop that has not ended */

    /* A stream that is throttled in tick after tick shows the tick's length, and the limit. */
    u64 tick;
    u64 first_rate, last_rate;     /* samples a second; 0 if no stream was */
    u64 steady_samples, steady_ns; /* the samples of such ticks, and how long they took to come */
    struct Unthrottle {
        u64 stream, time, samples;
        u64 rate; /* since the previous one, if that was one tick earlier */
    } latest;
} Throttling;

/* `samples` is the event's sample count before this record, in ring order. */
void throttling_add(Throttling *throttling, const ThrottleRecord *record, u64 samples);
void throttling_clear(Throttling *throttling);

/* Estimates of how long the event was stopped while there was something to sample, and how long it
 * was sampling. Each is 0 if the records give no basis. */
double throttling_stopped_ns(const Throttling *throttling);
double throttling_sampled_ns(const Throttling *throttling, const Event *event, u64 samples);
