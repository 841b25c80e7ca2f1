/* Threads that add, modify and delete descriptors in one epoll instance. */
#include "commands/bench/epoll_load.h"

#include <unistd.h>

static const struct {
    const char *name;
    int operation;
    u32 events;
} changes[MOST_EPOLL_COUNTS] = {
    {"ADD", EPOLL_CTL_ADD, EPOLLIN},
    {"MOD", EPOLL_CTL_MOD, EPOLLOUT},
    {"DEL", EPOLL_CTL_DEL},
};

/* A random change may not apply, as when it adds what is there. Those are not counted. */
static void change(const EpollThread *thread, size_t which, size_t kind, u64 *counts)
{
    counts[kind] += epoll_change(thread->epoll, changes[kind].operation, thread->fds[which],
                                 changes[kind].events);
}

static void work(Workers *workers, size_t index)
{
    enum { PAUSE_NS = 250 };
    const EpollLoad *load = workers->context;
    EpollThread *thread = &g_array_index(load->threads, EpollThread, index);
    const size_t fds = (size_t)load->options->fds_each;
    u64 counts[MOST_EPOLL_COUNTS] = {0};
    unsigned seed = (unsigned)index;
    do {
        if (load->options->is_random) {
            const size_t which = (size_t)rand_r(&seed) % fds;
            change(thread, which, (size_t)rand_r(&seed) % G_N_ELEMENTS(changes), counts);
        } else {
            for (size_t which = 0; which < fds; which++)
                for (size_t kind = 0; kind < G_N_ELEMENTS(changes); kind++)
                    change(thread, which, kind, counts);
        }
        bench_sleep(PAUSE_NS);
    } while (workers_have_time(workers));
    memcpy(thread->counts, counts, sizeof counts);
}

static bool measure(Bench *bench, const void *context, G_GNUC_UNUSED GError **error)
{
    const EpollOptions *settings = context;
    g_auto(EpollLoad) load = epoll_load_open(bench, settings);
    const guint threads = load.threads->len;
    bench_print(bench,
                "Run summary [PID %d]: %u threads doing epoll_ctl ops %" PRIu64
                " file-descriptors for %g secs.\n\n",
                getpid(), threads, settings->fds_each, in_seconds(settings->runtime));
    workers_run_for(&(Workers){.count = threads,
                               .work = work,
                               .context = &load,
                               .pinned = settings->is_unpinned ? 0 : threads},
                    bench, settings->runtime);
    Stats totals[G_N_ELEMENTS(changes)] = {0};
    for (guint i = 0; i < threads; i++) {
        const u64 *counts = g_array_index(load.threads, EpollThread, i).counts;
        for (size_t kind = 0; kind < G_N_ELEMENTS(changes); kind++)
            stats_add(&totals[kind], counts[kind]);
        epoll_print_thread(bench, &load, i);
        bench_print(bench, "[ add: %" PRIu64 " ops; mod: %" PRIu64 " ops; del: %" PRIu64 " ops ]\n",
                    counts[0], counts[1], counts[2]);
    }
    bench_print(bench, "\n");
    for (size_t kind = 0; kind < G_N_ELEMENTS(changes); kind++)
        bench_print(bench, "Averaged %" PRIu64 " %s operations (+- %.2f%%)\n",
                    stats_mean(&totals[kind]), changes[kind].name, stats_error(&totals[kind]));
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    EpollOptions settings = epoll_defaults(workers_cpu_count());
    return bench_run(invocation, &settings, measure, error);
}

const Command bench_epoll_ctl = {
    .name = "bench epoll ctl",
    .summary = "Count the changes that threads make with epoll_ctl",
    .options = epoll_options,
    .run = run,
};
