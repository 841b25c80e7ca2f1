/* Threads that work while events are on have a name by which a tracepoint's filter can tell them.
 */
#pragma once

#include "base/types.h"

#include <pthread.h>
#include <signal.h>

/* All that a thread may block. */
void thread_fill_signals(sigset_t *signals);

/* As pthread_create. The thread takes no signals, and those that it starts have its name too. */
int thread_start(pthread_t *thread, void *(*work)(void *), void *context);

/* A filter that leaves out those threads and the main one. */
char *thread_exclusion_filter(void);
