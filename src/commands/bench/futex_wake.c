/* The futex benchmarks that time getting blocked threads off a futex: wake, wake-parallel and
 * requeue. */
#include "commands/bench/futex.h"
#include "commands/bench/workers.h"

#include <errno.h>
#include <unistd.h>

enum { USUAL_RUNS = 10 };
#define SETTLING_TIME (100 * NS_PER_MS)

typedef struct {
    FutexOptions futex;
    u64 at_once; /* how many threads a call takes */
    u64 wakers;
    bool broadcasts, inherits_priority;

    u32 word, target;
    u64 *waker_times;
} Queue;

/* Takes every thread off the queue, and adds the time, or each waker's, to `times`. */
typedef void QueueFunction(Queue *queue, Stats *times);

static const Option wake_options[] = {
    {.include = futex_options, .offset = offsetof(Queue, futex)},
    {'w', "nwakes", "N", "wake so many threads with each call (default: 1)",
     offsetof(Queue, at_once), option_bench_count},
    OPTIONS_END,
};

static const Option parallel_options[] = {
    {.include = futex_options, .offset = offsetof(Queue, futex)},
    {'w', "nwakers", "N", "so many threads do the waking (default: as many as are blocked)",
     offsetof(Queue, wakers), option_bench_count},
    OPTIONS_END,
};

static const Option requeue_options[] = {
    {.include = futex_options, .offset = offsetof(Queue, futex)},
    {'q', "nrequeue", "N", "move so many threads with each call (default: 1)",
     offsetof(Queue, at_once), option_bench_count},
    {'B', "broadcast", NULL, "move them all with one call", offsetof(Queue, broadcasts),
     option_flag},
    {'p', "pi", NULL, "move them to a lock with priority inheritance",
     offsetof(Queue, inherits_priority), option_flag},
    OPTIONS_END,
};

static void block(Workers *workers, G_GNUC_UNUSED size_t index)
{
    Queue *queue = workers->context;
    const int operation = queue->inherits_priority ? FUTEX_WAIT_REQUEUE_PI : FUTEX_WAIT;
    while (futex_call_with_target(&queue->futex, &queue->word, operation, 0, &queue->target, 0) < 0)
        bench_require(errno == EINTR || errno == EAGAIN, "wait for a futex");
    if (queue->inherits_priority)
        futex_call(&queue->futex, &queue->target, FUTEX_UNLOCK_PI, 0);
}

/* Returns the time that it took. */
static u64 wake_some(Queue *queue, u32 *word, u64 wanted, u64 at_once)
{
    const u64 started_at = bench_now();
    for (u64 left = wanted; left;) {
        const long woken = futex_call(&queue->futex, word, FUTEX_WAKE, (u32)MIN(at_once, left));
        bench_require(woken >= 0, "wake a futex");
        left -= (u64)woken;
    }
    return bench_now() - started_at;
}

static void wake_serially(Queue *queue, Stats *times)
{
    stats_add(times, wake_some(queue, &queue->word, queue->futex.threads, queue->at_once));
}

static void wake_share(Workers *workers, size_t index)
{
    Queue *queue = workers->context;
    queue->waker_times[index] = wake_some(queue, &queue->word, queue->at_once, queue->at_once);
}

static void wake_in_parallel(Queue *queue, Stats *times)
{
    g_autofree u64 *each = g_new(u64, (size_t)queue->wakers);
    queue->waker_times = each;
    workers_run(&(Workers){.count = (size_t)queue->wakers, .work = wake_share, .context = queue});
    for (size_t i = 0; i < queue->wakers; i++)
        stats_add(times, each[i]);
}

/* With priority inheritance, a call must also offer to wake one thread, which then passes the lock
 * on. Without, the threads are woken afterwards. */
static void requeue(Queue *queue, Stats *times)
{
    const bool is_pi = queue->inherits_priority;
    const u64 threads = queue->futex.threads, started_at = bench_now();
    for (u64 moved = 0; moved < threads;) {
        const long more = futex_call_with_target(&queue->futex, &queue->word,
                                                 is_pi ? FUTEX_CMP_REQUEUE_PI : FUTEX_CMP_REQUEUE,
                                                 is_pi, &queue->target, (u32)queue->at_once);
        bench_require(more >= 0, "requeue a futex");
        moved += (u64)more;
    }
    stats_add(times, bench_now() - started_at);
    if (!is_pi)
        wake_some(queue, &queue->target, threads, threads);
}

static void print_times(const Bench *bench, const char *what, const Stats *times, bool with_error)
{
    bench_print(bench, "%s in %.4f ms", what, (double)stats_mean(times) / (double)NS_PER_MS);
    if (with_error)
        bench_print(bench, " (+-%.2f%%)", stats_error(times));
    bench_print(bench, "\n");
}

static void time_runs(const Bench *bench, Queue *queue, QueueFunction *empty, const char *what)
{
    const size_t threads = (size_t)queue->futex.threads;
    Stats all = {0};
    for (u64 run = 1; run <= (bench->repeat ?: USUAL_RUNS); run++) {
        Workers blocked = {.count = threads, .work = block, .context = queue, .pinned = threads};
        Stats times = {0};
        workers_create(&blocked);
        workers_start(&blocked);
        bench_sleep(SETTLING_TIME);
        empty(queue, &times);
        workers_join(&blocked);
        stats_merge(&all, &times);
        if (queue->futex.is_silent)
            continue;
        bench_print(bench, "[Run %" PRIu64 "]: ", run);
        print_times(bench, what, &times, queue->wakers);
    }
    print_times(bench, what, &all, true);
    futex_print_hashing(bench, &queue->futex);
}

static bool begin(Invocation *invocation, Queue *queue, GError **error)
{
    *queue = (Queue){.futex = futex_defaults(), .at_once = 1};
    if (!bench_begin(invocation, queue, error) ||
        !invocation_excludes(invocation, "broadcast", "nrequeue", error))
        return false;
    if (queue->broadcasts || queue->at_once > queue->futex.threads)
        queue->at_once = queue->futex.threads;
    return futex_prepare(&queue->futex, error);
}

static void print_blocking(const Bench *bench, const Queue *queue)
{
    bench_print(bench, "Run summary [PID %d]: blocking on %" PRIu64 " threads (at [%s] futex %p), ",
                getpid(), queue->futex.threads, futex_scope(&queue->futex),
                (const void *)&queue->word);
    if (queue->wakers)
        bench_print(bench, "%" PRIu64 " threads ", queue->wakers);
    bench_print(bench, "waking up %" PRIu64 " at a time.\n\n", queue->at_once);
}

static bool run_wake(Invocation *invocation, GError **error)
{
    Queue queue;
    if (!begin(invocation, &queue, error))
        return false;
    const u64 threads = queue.futex.threads;
    g_autofree char *what =
        g_strdup_printf("Wokeup %" PRIu64 " of %" PRIu64 " threads", threads, threads);
    print_blocking(invocation->settings, &queue);
    time_runs(invocation->settings, &queue, wake_serially, what);
    return true;
}

static bool run_parallel(Invocation *invocation, GError **error)
{
    Queue queue;
    if (!begin(invocation, &queue, error))
        return false;
    const u64 threads = queue.futex.threads;
    queue.wakers = MIN(queue.wakers ?: threads, threads);
    if (threads % queue.wakers)
        return fail_usage(invocation, error,
                          "%" PRIu64 " wakers cannot share %" PRIu64 " threads equally",
                          queue.wakers, threads);
    queue.at_once = threads / queue.wakers;
    g_autofree char *what = g_strdup_printf(
        "Avg per-thread latency (waking %" PRIu64 "/%" PRIu64 " threads)", queue.at_once, threads);
    print_blocking(invocation->settings, &queue);
    time_runs(invocation->settings, &queue, wake_in_parallel, what);
    return true;
}

static bool run_requeue(Invocation *invocation, GError **error)
{
    Queue queue;
    if (!begin(invocation, &queue, error))
        return false;
    const u64 threads = queue.futex.threads;
    g_autofree char *what =
        g_strdup_printf("Requeued %" PRIu64 " of %" PRIu64 " threads", threads, threads);
    bench_print(invocation->settings,
                "Run summary [PID %d]: Requeuing %" PRIu64
                " threads (from [%s] %p to %s%p), %" PRIu64 " at a time.\n\n",
                getpid(), threads, futex_scope(&queue.futex), (void *)&queue.word,
                queue.inherits_priority ? "PI " : "", (void *)&queue.target, queue.at_once);
    time_runs(invocation->settings, &queue, requeue, what);
    return true;
}

const Command bench_futex_wake = {
    .name = "bench futex wake",
    .summary = "Time one thread that wakes others",
    .options = wake_options,
    .run = run_wake,
};

const Command bench_futex_wake_parallel = {
    .name = "bench futex wake-parallel",
    .summary = "Time several threads that wake others at once",
    .options = parallel_options,
    .run = run_parallel,
};

const Command bench_futex_requeue = {
    .name = "bench futex requeue",
    .summary = "Time moving blocked threads to another futex",
    .options = requeue_options,
    .run = run_requeue,
};
