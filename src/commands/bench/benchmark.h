/* What the benchmarks share: bench's own options, and the lines that they print. */
#pragma once

#include "base/stats.h"
#include "cli/command.h"

/* The `settings` of a benchmark's Invocation. */
typedef struct {
    Invocation *invocation;
    bool is_simple; /* --format simple */
    u64 repeat;     /* 0 unless it was given */
    bool was_interrupted;
} Bench;

typedef bool BenchFunction(Bench *bench, const void *settings, GError **error);

extern const Command bench_sched_messaging, bench_sched_pipe;
extern const Command bench_syscall_basic, bench_syscall_getpgid, bench_syscall_fork,
    bench_syscall_execve;
extern const Command bench_mem_memcpy, bench_mem_memset, bench_mem_mmap;
extern const Command bench_futex_hash, bench_futex_wake, bench_futex_wake_parallel,
    bench_futex_requeue, bench_futex_lock_pi;
extern const Command bench_epoll_wait, bench_epoll_ctl;

OptionParser option_bench_count; /* u64, from 1 to a million: of threads, descriptors or futexes */
OptionParser option_bench_size;  /* u64, in bytes */
OptionParser option_seconds;     /* u64, in nanoseconds */

/* Parses a benchmark's options and announces it. */
bool bench_begin(Invocation *invocation, void *settings, GError **error);
/* Begins a benchmark, and runs it once, or as often as --repeat says. */
bool bench_run(Invocation *invocation, void *settings, BenchFunction *measure, GError **error);

/* Writes at once, as the next line may take a while. */
void bench_print(const Bench *bench, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* With `operations`, also the time of each and their rate. */
void bench_print_time(const Bench *bench, u64 ns, u64 operations);
/* `rates` has each thread's operations per second. */
void bench_print_average(const Bench *bench, const Stats *rates, u64 ns);

/* Ends the process with errno's message, unless `has_worked`. Workers wait for one another, so one
 * cannot give up alone. `action` follows "cannot". */
void bench_require(bool has_worked, const char *action);

u64 bench_now(void);
void bench_sleep(u64 ns);

static inline double in_seconds(u64 ns)
{
    return (double)ns / (double)NS_PER_SECOND;
}

static inline u64 per_second(u64 count, u64 ns)
{
    return (u64)((double)count / in_seconds(MAX(ns, 1)));
}
