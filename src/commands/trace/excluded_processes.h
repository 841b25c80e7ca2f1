/* The processes that a trace of the whole system leaves out. Lists are of pid_t. */
#pragma once

#include "base/error.h"

/* To show a line, the terminal makes calls of its own, and so on without end. */
void excluded_processes_add_ancestors(GArray *pids, Teller *warn);

/* A tracepoint filter against perch's own threads, and as many of those processes' as fit. */
char *excluded_processes_filter(const GArray *pids);
