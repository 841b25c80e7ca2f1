/* What the epoll benchmarks share: their options, and the descriptors that they work on. */
#pragma once

#include "commands/bench/workers.h"

#include <sys/epoll.h>

enum { MOST_EPOLL_COUNTS = 3 };

typedef struct {
    u64 threads, fds_each, runtime, nesting;
    bool is_random, is_unpinned;

    /* Only for `wait`. */
    bool has_queue_each, is_nonblocking;
    u64 more_events; /* EPOLLET and EPOLLONESHOT */
} EpollOptions;

typedef struct {
    int epoll;
    const int *fds; /* `fds_each` eventfds */
    u64 counts[MOST_EPOLL_COUNTS];
} EpollThread;

typedef struct {
    const EpollOptions *options;
    GArray *threads;  /* EpollThread */
    GArray *eventfds; /* int: every thread's */
    GArray *epolls;   /* int */
    int end;          /* an eventfd, for telling waiters that the time is up */
} EpollLoad;

/* Over an EpollOptions. */
extern const Option epoll_options[];

EpollOptions epoll_defaults(u64 threads);

/* No eventfd is in an epoll yet. */
EpollLoad epoll_load_open(const Bench *bench, const EpollOptions *options);
void epoll_load_clear(EpollLoad *load);

/* epoll_ctl, with the descriptor as the event's data. */
bool epoll_change(int epoll, int operation, int fd, u32 events);
/* Starts a thread's line. */
void epoll_print_thread(const Bench *bench, const EpollLoad *load, guint index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EpollLoad, epoll_load_clear)
