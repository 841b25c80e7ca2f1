/* What `stat` has counted so far in one run, live or from a file. */
#pragma once

#include "events/spec.h"

typedef struct {
    const EventSpec *spec;
    int cpu;    /* -1: wherever the thread ran */
    u32 thread; /* its index in `threads` */
    u64 value;
    u64 enabled, running; /* nanoseconds; they differ if the event was multiplexed */
} Count;

typedef struct {
    const GPtrArray *specs;
    const GArray *threads; /* ThreadStatus; none if whole CPUs are counted */
    GArray *counts;        /* Count; each keeps its index from one reading to the next */
    u64 clock;             /* nanoseconds since the start */
    u64 time_on;           /* for how many of those the events were enabled */
    u64 user_time, system_time;
    bool has_usage; /* the two times are known, as the target is a command */
    bool is_last;
} CountSet;

typedef bool CountsVisitor(void *context, const CountSet *counts, GError **error);
