/* The processes that a trace of the whole system leaves out. Lists are of pid_t. */
#pragma once

#include "base/error.h"

/* Adds perch's ancestors, such as the terminal: showing a line makes them call the kernel, which
 * would be traced and shown in an endless loop. */
void excluded_processes_add_ancestors(GArray *pids, MessageFunction *warn);

/* A tracepoint filter that excludes perch's threads, and as many threads of `pids` as fit. */
char *excluded_processes_filter(const GArray *pids);
