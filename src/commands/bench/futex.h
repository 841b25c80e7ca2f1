/* What the futex benchmarks share. */
#pragma once

#include "commands/bench/benchmark.h"

#include <linux/futex.h>

typedef struct {
    u64 threads;
    i64 buckets; /* -1: the kernel chooses */
    bool is_shared, is_silent, locks_memory;
} FutexOptions;

/* Over a FutexOptions. */
extern const Option futex_options[];

FutexOptions futex_defaults(void);
/* Applies --buckets and --mlockall. */
bool futex_prepare(const FutexOptions *options, GError **error);
/* The last line of a result: how the kernel hashed this process's futexes. */
void futex_print_hashing(const Bench *bench, const FutexOptions *options);

static inline const char *futex_scope(const FutexOptions *options)
{
    return options->is_shared ? "shared" : "private";
}

/* The system call, without a timeout. A requeue compares `word` with zero. */
long futex_call(const FutexOptions *options, u32 *word, int operation, u32 value);
long futex_call_with_target(const FutexOptions *options, u32 *word, int operation, u32 value,
                            u32 *target, u32 most_requeued);
