/* The futex benchmarks that count operations for a while: hash and lock-pi. */
#include "commands/bench/futex.h"
#include "commands/bench/workers.h"

#include <errno.h>
#include <unistd.h>

#define USUAL_RUNTIME (10 * NS_PER_SECOND)

typedef struct {
    FutexOptions futex;
    u64 runtime;
    u64 own_futexes; /* of each thread; 0 if they all share one */
} Settings;

typedef struct {
    const Settings *settings;
    u32 *words;
    u64 *counts; /* by thread */
} Load;

static const Option timed_options[] = {
    {.include = futex_options, .offset = offsetof(Settings, futex)},
    {'r', "runtime", "SECONDS", "run for so long (default: 10)", offsetof(Settings, runtime),
     option_seconds},
    OPTIONS_END,
};

static const Option hash_options[] = {
    {.include = timed_options},
    {'f', "futexes", "N", "so many futexes for each thread (default: 1024)",
     offsetof(Settings, own_futexes), option_bench_count},
    OPTIONS_END,
};

static const Option lock_options[] = {
    {.include = timed_options},
    {'M', "multi", NULL, "give each thread a lock of its own", offsetof(Settings, own_futexes),
     option_flag, .mask = 1},
    OPTIONS_END,
};

/* Each thread's are on cache lines of their own. */
static size_t stride_of(const Settings *settings)
{
    return settings->own_futexes ? (size_t)settings->own_futexes + CACHE_LINE / sizeof(u32) : 0;
}

static u32 *words_of(const Load *load, size_t thread)
{
    return load->words + thread * stride_of(load->settings);
}

/* A wait for a value that the futex does not have returns as soon as its bucket is found. */
static void look_up(Workers *workers, size_t index)
{
    const Load *load = workers->context;
    const Settings *settings = load->settings;
    u32 *words = words_of(load, index);
    u64 count = 0;
    do {
        for (size_t i = 0; i < settings->own_futexes; i++)
            bench_require(futex_call(&settings->futex, &words[i], FUTEX_WAIT, 1) == 0 ||
                              errno == EAGAIN,
                          "wait for a futex");
        count += settings->own_futexes;
    } while (workers_have_time(workers));
    load->counts[index] = count;
}

static void lock_and_unlock(Workers *workers, size_t index)
{
    enum { HELD_NS = 1000 };
    const Load *load = workers->context;
    const FutexOptions *futex = &load->settings->futex;
    u32 *word = words_of(load, index);
    u64 count = 0;
    do {
        bench_require(futex_call(futex, word, FUTEX_LOCK_PI, 0) == 0, "lock a futex");
        bench_sleep(HELD_NS);
        bench_require(futex_call(futex, word, FUTEX_UNLOCK_PI, 0) == 0, "unlock a futex");
        count++;
    } while (workers_have_time(workers));
    load->counts[index] = count;
}

static void print_thread(const Bench *bench, const Load *load, size_t index, u64 rate)
{
    const u32 *first = words_of(load, index);
    if (load->settings->own_futexes > 1)
        bench_print(bench, "[thread %2zu] futexes: %p ... %p", index, (const void *)first,
                    (const void *)(first + load->settings->own_futexes - 1));
    else
        bench_print(bench, "[thread %3zu] futex: %p", index, (const void *)first);
    bench_print(bench, " [ %" PRIu64 " ops/sec ]\n", rate);
}

static void count_operations(Bench *bench, const Settings *settings, WorkerFunction *work)
{
    const size_t threads = (size_t)settings->futex.threads;
    g_autofree u32 *words = g_malloc0_n(threads, MAX(stride_of(settings), 1) * sizeof(u32));
    g_autofree u64 *counts = g_new(u64, threads);
    Load load = {.settings = settings, .words = words, .counts = counts};
    const u64 ns = workers_run_for(
        &(Workers){.count = threads, .work = work, .context = &load, .pinned = threads}, bench,
        settings->runtime);
    Stats rates = {0};
    for (size_t i = 0; i < threads; i++) {
        stats_add(&rates, per_second(counts[i], ns));
        if (!settings->futex.is_silent)
            print_thread(bench, &load, i, per_second(counts[i], ns));
    }
    bench_print(bench, "%s", settings->futex.is_silent ? "" : "\n");
    bench_print_average(bench, &rates, MIN(ns, settings->runtime));
    futex_print_hashing(bench, &settings->futex);
}

static bool measure_hash(Bench *bench, const void *context, GError **error)
{
    const Settings *settings = context;
    if (!futex_prepare(&settings->futex, error))
        return false;
    bench_print(bench,
                "Run summary [PID %d]: %" PRIu64 " threads, each operating on %" PRIu64
                " [%s] futexes for %g secs.\n\n",
                getpid(), settings->futex.threads, settings->own_futexes,
                futex_scope(&settings->futex), in_seconds(settings->runtime));
    count_operations(bench, settings, look_up);
    return true;
}

static bool measure_locks(Bench *bench, const void *context, GError **error)
{
    const Settings *settings = context;
    if (!futex_prepare(&settings->futex, error))
        return false;
    bench_print(bench,
                "Run summary [PID %d]: %" PRIu64
                " threads doing pi lock/unlock pairing for %g secs.\n\n",
                getpid(), settings->futex.threads, in_seconds(settings->runtime));
    count_operations(bench, settings, lock_and_unlock);
    return true;
}

static bool run_hash(Invocation *invocation, GError **error)
{
    Settings settings = {.futex = futex_defaults(), .runtime = USUAL_RUNTIME, .own_futexes = 1024};
    return bench_run(invocation, &settings, measure_hash, error);
}

static bool run_locks(Invocation *invocation, GError **error)
{
    Settings settings = {.futex = futex_defaults(), .runtime = USUAL_RUNTIME};
    return bench_run(invocation, &settings, measure_locks, error);
}

const Command bench_futex_hash = {
    .name = "bench futex hash",
    .summary = "Count look-ups in the kernel's hash of futexes",
    .options = hash_options,
    .run = run_hash,
};

const Command bench_futex_lock_pi = {
    .name = "bench futex lock-pi",
    .summary = "Count uses of a lock with priority inheritance",
    .options = lock_options,
    .run = run_locks,
};
