/* Threads with a name by which a tracepoint's filter can leave them out. */
#pragma once

#include "base/types.h"

#include <pthread.h>

/* As pthread_create. The thread takes no signals, and those that it starts have its name too. */
int thread_start(pthread_t *thread, void *(*work)(void *), void *context);
/* For one that writes output: a reader that has gone then ends the program, as it would main. */
void thread_allow_broken_pipe(void);
/* A GSpawnChildSetupFunc, for a program that such a thread starts. */
void thread_allow_signals(void *context);

/* A filter that leaves out those threads and the main one. */
char *thread_exclusion_filter(void);
