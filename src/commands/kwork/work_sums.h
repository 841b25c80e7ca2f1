/* Sums the running times, or the delays, of each work on each CPU. */
#pragma once

#include "base/key_list.h"
#include "base/stats.h"
#include "commands/kwork/works.h"

/* The first is the total of running times, and the mean of delays. */
enum { SUM_MAIN, SUM_MAX, SUM_COUNT, SUM_KEYS };

typedef struct {
    const Work *work;
    u32 cpu;
    Stats durations;
    u64 longest_start;
} WorkSum;

typedef struct {
    bool is_of_delays;
    GPtrArray *rows; /* WorkSum, in order */
    u64 span;        /* of the recording, or of its part in --time */
    u64 unraised;    /* runs that could have a delay, but whose raise is missing */
    Works works;
    InternTable *table;
} WorkSums;

/* Ties in `order` are broken by the other keys. */
void work_sums_read(WorkSums *sums, WorkQuery query, bool of_delays, KeyList order);
void work_sums_clear(WorkSums *sums);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkSums, work_sums_clear)
