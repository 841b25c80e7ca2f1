/* The scheduling of the threads that drain the ring buffers. Their children do not inherit a
 * priority. */
#pragma once

#include "base/types.h"

#include <pthread.h>

/* Asks for a short time slice, which needs no privilege. From Linux 6.12, such a thread runs ahead
 * of busy ones. */
void priority_shorten_slice(void);

/* Switches the calling thread to SCHED_FIFO. */
bool priority_take_realtime(u64 priority, GError **error);
/* The calling thread's real-time priority; 0 if it has none. */
u64 priority_realtime_level(void);

/* One thread's; starts zeroed. */
typedef struct {
    bool has_fallen_behind, is_raised;
} ReaderPriority;

/*
 * For a reader that has fallen behind. Among thousands of busy threads, a fair share of a CPU is
 * too little to keep up. So it takes the lowest real-time priority, if that is allowed and the user
 * has not chosen another.
 */
void priority_raise(ReaderPriority *priority);
void priority_restore(const ReaderPriority *priority);

/* Initialises a mutex whose holder inherits the priority of those who wait, so that a reader does
 * not wait for a thread that is itself waiting for a CPU. */
void priority_mutex_init(pthread_mutex_t *mutex);

/* Lets a thread run only on these CPUs, an array of int. */
bool affinity_set(pthread_t thread, const GArray *cpus, GError **error);
/* Lets a thread run wherever the calling one may. */
void affinity_share(pthread_t thread);
