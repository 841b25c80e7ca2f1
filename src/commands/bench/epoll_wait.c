/* Threads that wait in epoll_wait for eventfds, which one more thread writes to. */
#include "commands/bench/epoll_load.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const Option options[] = {
    {.include = epoll_options},
    {'m', "multiq", NULL, "give each thread an epoll instance of its own",
     offsetof(EpollOptions, has_queue_each), option_flag},
    {'B', "nonblocking", NULL, "call epoll_wait with no time to wait",
     offsetof(EpollOptions, is_nonblocking), option_flag},
    {'E', "edge", NULL, "use EPOLLET", offsetof(EpollOptions, more_events), option_flag,
     .mask = EPOLLET},
    {'S', "oneshot", NULL, "use EPOLLONESHOT", offsetof(EpollOptions, more_events), option_flag,
     .mask = EPOLLONESHOT},
    OPTIONS_END,
};

static u32 events_of(const EpollLoad *load)
{
    return EPOLLIN | (u32)load->options->more_events;
}

/* Another waiter may have emptied the eventfd first. */
static void take_events(const Workers *workers, const EpollLoad *load, EpollThread *thread)
{
    u64 count = 0;
    do {
        struct epoll_event event;
        const int ready =
            epoll_wait(thread->epoll, &event, 1, load->options->is_nonblocking ? 0 : -1);
        bench_require(ready >= 0 || errno == EINTR, "wait for events");
        if (ready <= 0 || event.data.fd == load->end)
            continue;
        eventfd_read(event.data.fd, &(eventfd_t){0});
        if (events_of(load) & EPOLLONESHOT)
            bench_require(
                epoll_change(thread->epoll, EPOLL_CTL_MOD, event.data.fd, events_of(load)),
                "watch a descriptor again");
        count++;
    } while (workers_have_time(workers));
    thread->counts[0] = count;
}

static void shuffle(GArray *fds)
{
    for (guint i = fds->len; i > 1; i--) {
        int *last = &g_array_index(fds, int, i - 1),
            *other = &g_array_index(fds, int, g_random_int_range(0, (gint32)i));
        const int fd = *last;
        *last = *other;
        *other = fd;
    }
}

static void make_events(const Workers *workers, const EpollLoad *load)
{
    enum { PAUSE_NS = 500 };
    g_autoptr(GArray) fds = g_array_copy(load->eventfds);
    do {
        if (load->options->is_random)
            shuffle(fds);
        FOR_EACH(int, fd, fds)
            eventfd_write(*fd, 1);
        bench_sleep(PAUSE_NS);
    } while (workers_have_time(workers));
    eventfd_write(load->end, 1);
}

static void work(Workers *workers, size_t index)
{
    const EpollLoad *load = workers->context;
    if (index < load->threads->len)
        take_events(workers, load, &g_array_index(load->threads, EpollThread, index));
    else
        make_events(workers, load);
}

static void watch_all(const EpollLoad *load)
{
    FOR_EACH(EpollThread, thread, load->threads) {
        for (size_t i = 0; i < load->options->fds_each; i++)
            bench_require(
                epoll_change(thread->epoll, EPOLL_CTL_ADD, thread->fds[i], events_of(load)),
                "watch a descriptor");
        bench_require(epoll_change(thread->epoll, EPOLL_CTL_ADD, load->end, EPOLLIN) ||
                          errno == EEXIST,
                      "watch a descriptor");
    }
}

static bool measure(Bench *bench, const void *context, G_GNUC_UNUSED GError **error)
{
    const EpollOptions *settings = context;
    g_auto(EpollLoad) load = epoll_load_open(bench, settings);
    const guint threads = load.threads->len;
    watch_all(&load);
    bench_print(bench,
                "Run summary [PID %d]: %u threads monitoring%s on %" PRIu64
                " file-descriptors for %g secs.\n\n",
                getpid(), threads,
                settings->more_events & EPOLLONESHOT ? " (EPOLLONESHOT semantics)" : "",
                settings->fds_each, in_seconds(settings->runtime));
    const u64 ns = workers_run_for(&(Workers){.count = threads + 1,
                                              .work = work,
                                              .context = &load,
                                              .pinned = settings->is_unpinned ? 0 : threads},
                                   bench, settings->runtime);
    Stats rates = {0};
    for (guint i = 0; i < threads; i++) {
        const u64 rate = per_second(g_array_index(load.threads, EpollThread, i).counts[0], ns);
        stats_add(&rates, rate);
        epoll_print_thread(bench, &load, i);
        bench_print(bench, "[ %" PRIu64 " ops/sec ]\n", rate);
    }
    bench_print(bench, "\n");
    bench_print_average(bench, &rates, MIN(ns, settings->runtime));
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    const size_t cpus = workers_cpu_count();
    EpollOptions settings = epoll_defaults(MAX(cpus - 1, 1)); /* one is for the writer */
    return bench_run(invocation, &settings, measure, error);
}

const Command bench_epoll_wait = {
    .name = "bench epoll wait",
    .summary = "Count the events that threads get from epoll_wait",
    .options = options,
    .run = run,
};
