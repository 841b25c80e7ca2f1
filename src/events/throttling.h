/*
 * An event that takes more samples in one tick than kernel.perf_event_max_sample_rate allows is
 * stopped until the next tick. The kernel writes THROTTLE and UNTHROTTLE records of that, for each
 * stream: the event as opened on one CPU, or as inherited by one thread there.
 */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* What has been seen of one event's. It starts as zeros. */
typedef struct {
    u64 times;
    u64 timed, timed_ns; /* those that ended by the next tick, so that their length is known */
    GHashTable *began;   /* by stream, the times of those that have not ended */

    /* A stream that is throttled in tick after tick shows the tick's length, and the limit. */
    u64 tick;
    u64 first_rate, last_rate;     /* samples a second; 0 if none did */
    u64 steady_samples, steady_ns; /* the samples of such ticks, and how long they took to come */
    struct Unthrottle {
        u64 stream, time, samples;
        u64 rate; /* since the one before, if that was one tick earlier */
    } latest;
} Throttling;

/* `samples` is how many the event has before this record, in the order of the rings. */
void throttling_add(Throttling *throttling, const ThrottleRecord *record, u64 samples);
void throttling_clear(Throttling *throttling);

/* Estimates of how long the event was stopped while there was something to sample, and how long it
 * was sampling. Each is 0 if the records do not tell. */
double throttling_stopped_ns(const Throttling *throttling);
double throttling_sampled_ns(const Throttling *throttling, const Event *event, u64 samples);
