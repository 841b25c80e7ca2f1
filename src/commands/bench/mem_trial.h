/* The measurement of one way to copy, fill or map memory. */
#pragma once

#include "base/stats.h"
#include "commands/bench/mem_functions.h"

typedef struct {
    const MemFunction *functions;
    const char *function, *size_text;
    u64 size, chunk, page, loops, threads, seed;
    bool counts_cycles;
} MemOptions;

/* Returns each thread's cost, in nanoseconds or cycles. */
Stats mem_trial_run(const MemOptions *settings, const MemFunction *function);
