/* What `stat` has counted so far in one run, live or from a file. */
#pragma once

#include "events/spec.h"

typedef struct {
    const EventSpec *spec;
    int cpu;    /* -1: wherever the thread ran */
    u32 thread; /* its index in `threads` */
    u64 value;
    u64 enabled, running; /* nanoseconds; they differ if it had to take turns with other events */
} Count;

typedef struct {
    const GPtrArray *specs;
    const GArray *threads; /* ThreadStatus; none if whole CPUs are counted */
    GArray *counts;        /* each keeps its place from one reading to the next */
    u64 clock;             /* since the start */
    u64 time_on;           /* how much of that the events were on for */
    u64 user_time, system_time;
    bool has_usage; /* so those two are known: the target is a command */
    bool is_last;
} CountSet;

typedef bool CountsVisitor(void *context, const CountSet *counts, GError **error);
