/* How long each task was kept waiting for a CPU. */
#pragma once

#include "base/key_list.h"
#include "base/stats.h"
#include "profile/sched/schedule.h"

typedef enum {
    LATENCY_AVERAGE,
    LATENCY_MAX,
    LATENCY_SWITCHES,
    LATENCY_RUNTIME,
    LATENCY_TID,
    LATENCY_KEYS
} LatencyKey;

extern const char *const latency_key_names[LATENCY_KEYS + 1];

typedef enum { BUCKETS_NONE, BUCKETS_LOGARITHMIC, BUCKETS_LINEAR } BucketScale;

typedef struct {
    bool by_thread; /* otherwise threads of the same name share a row */
    KeyList order;  /* ties are broken by the remaining keys */
} LatencyOptions;

typedef struct {
    const Task *task; /* the first, if there are several */
    u32 task_count;
    u64 runtime, switches;
    Stats delay;
    u64 longest_start; /* when the longest delay began */
    GArray *delays;    /* u64, in order; NULL if there are none */

    u64 on_cpu; /* replaces `runtime` if sched_stat_runtime was not recorded */
} LatencyRow;

/* Returns the LatencyRows, in order. */
GArray *latency_read(Schedule *schedule, const LatencyOptions *options);

/* The delay that `percent` of them do not exceed; 0 if there are none. */
u64 latency_percentile(const LatencyRow *row, unsigned percent);

enum { LATENCY_BUCKETS = 22 };

typedef struct {
    u64 starts[LATENCY_BUCKETS]; /* in nanoseconds; the last bucket has no end */
    u64 counts[LATENCY_BUCKETS];
} LatencyHistogram;

/* Counts the delays of all the rows. */
LatencyHistogram latency_histogram(const GArray *rows, BucketScale scale);
