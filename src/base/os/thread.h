/* Threads with a name by which a tracepoint's filter can leave them out. */
#pragma once

#include "base/types.h"

#include <pthread.h>

/* As pthread_create. The thread has signals blocked, and any threads that it starts inherit its
 * name. */
int thread_start(pthread_t *thread, void *(*work)(void *), void *context);
/* For a thread that writes output: lets SIGPIPE end the program, as it would on the main thread. */
void thread_allow_broken_pipe(void);
/* A GSpawnChildSetupFunc that unblocks signals, for a program started by such a thread. */
void thread_allow_signals(void *context);

/* A tracepoint filter that excludes these threads and the main thread. */
char *thread_exclusion_filter(void);
