/* How long each task was kept waiting for a CPU. */
#pragma once

#include "base/key_list.h"
#include "base/stats.h"
#include "profile/sched/schedule.h"

typedef enum {
    LATENCY_AVERAGE,
    LATENCY_MOST,
    LATENCY_SWITCHES,
    LATENCY_RUNTIME,
    LATENCY_TID,
    LATENCY_KEYS
} LatencyKey;

extern const char *const latency_key_names[LATENCY_KEYS + 1];

typedef struct {
    bool by_thread; /* or else those of one name are together */
    KeyList order;  /* the other keys follow */
} LatencyOptions;

typedef struct {
    const Task *task; /* the first, if there are several */
    u32 task_count;
    u64 runtime, switches;
    Stats delay;
    u64 longest_start; /* when the longest delay began */
    GArray *delays;    /* u64, in order; NULL if there are none */

    u64 on_cpu; /* stands in for `runtime`, if the kernel's own figure was not recorded */
} LatencyRow;

/* A SchedListener, over an array of LatencyRows. */
void latency_listen(void *context, const SchedEvent *event);
GArray *latency_rows_new(void);
/* Afterwards, merges and sorts them. */
void latency_finish(GArray *rows, const Schedule *schedule, const LatencyOptions *options);

/* The delay that so many percent do not exceed; 0 if there are none. */
u64 latency_percentile(const LatencyRow *row, unsigned percent);
