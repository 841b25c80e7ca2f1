#include "commands/bench/epoll_load.h"

#include "base/file/file.h"

#include <sys/eventfd.h>

static bool parse_nesting(void *target, const char *value, GError **error)
{
    enum { DEEPEST = 4 }; /* the kernel's EP_MAX_NESTS */
    return g_ascii_string_to_unsigned(value, 10, 0, DEEPEST, target, NULL) ||
           fail(error, ERROR_INVALID,
                "'%s' is not a depth from 0 to %d, which is the kernel's limit", value, DEEPEST);
}

const Option epoll_options[] = {
    {'t', "threads", "N", "so many threads (default: enough to use every CPU)",
     offsetof(EpollOptions, threads), option_bench_count},
    {'f', "nfds", "N", "so many descriptors for each thread (default: 64)",
     offsetof(EpollOptions, fds_each), option_bench_count},
    {'r', "runtime", "SECONDS", "run for so long (default: 8)", offsetof(EpollOptions, runtime),
     option_seconds},
    {'N', "nested", "N", "put a chain of so many epoll instances in each one",
     offsetof(EpollOptions, nesting), parse_nesting},
    {'R', "randomize", NULL, "take the descriptors in random order",
     offsetof(EpollOptions, is_random), option_flag},
    {'n', "noaffinity", NULL, "do not bind each thread to a CPU",
     offsetof(EpollOptions, is_unpinned), option_flag},
    OPTIONS_END,
};

EpollOptions epoll_defaults(u64 threads)
{
    return (EpollOptions){.threads = threads, .fds_each = 64, .runtime = 8 * NS_PER_SECOND};
}

bool epoll_change(int epoll, int operation, int fd, u32 events)
{
    return epoll_ctl(epoll, operation, fd,
                     &(struct epoll_event){.events = events, .data.fd = fd}) == 0;
}

static int open_eventfd(void)
{
    const int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    bench_require(fd >= 0, "make an eventfd");
    return fd;
}

static int open_epoll(EpollLoad *load, u64 nesting)
{
    const int epoll = epoll_create1(EPOLL_CLOEXEC);
    bench_require(epoll >= 0, "make an epoll instance");
    g_array_append_val(load->epolls, epoll);
    if (nesting)
        bench_require(epoll_change(epoll, EPOLL_CTL_ADD, open_epoll(load, nesting - 1), EPOLLHUP),
                      "nest an epoll instance");
    return epoll;
}

EpollLoad epoll_load_open(const Bench *bench, const EpollOptions *options)
{
    EpollLoad load = {.options = options,
                      .threads = ARRAY_OF(EpollThread),
                      .eventfds = ARRAY_OF(int),
                      .epolls = ARRAY_OF(int),
                      .end = open_eventfd()};
    for (u64 i = 0; i < options->threads * options->fds_each; i++)
        ARRAY_ADD(int, load.eventfds, open_eventfd());
    int epoll = -1;
    for (u64 i = 0; i < options->threads; i++) {
        if (epoll < 0 || options->has_queue_each)
            epoll = open_epoll(&load, options->nesting);
        ARRAY_ADD(EpollThread, load.threads, .epoll = epoll,
                  .fds = &g_array_index(load.eventfds, int, i * options->fds_each));
    }
    invocation_explainer(bench->invocation)("%u eventfds, and %u epoll instances",
                                            load.eventfds->len, load.epolls->len);
    return load;
}

void epoll_load_clear(EpollLoad *load)
{
    FOR_EACH(int, fd, load->epolls)
        close(*fd);
    FOR_EACH(int, fd, load->eventfds)
        close(*fd);
    close(load->end);
    g_array_unref(load->threads);
    g_array_unref(load->eventfds);
    g_array_unref(load->epolls);
}

void epoll_print_thread(const Bench *bench, const EpollLoad *load, guint index)
{
    const int *fds = g_array_index(load->threads, EpollThread, index).fds;
    bench_print(bench, "[thread %2u] fdmap: %p ... %p ", index, (const void *)fds,
                (const void *)(fds + load->options->fds_each - 1));
}
