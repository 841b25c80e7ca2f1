/* The command to profile. It is forked and held, so that events are attached before it runs. */
#pragma once

#include "base/types.h"

#include <signal.h>
#include <sys/resource.h>

typedef struct {
    char *const *words;
    pid_t pid; /* 0 once it has been waited for */
    int channel;
    int status;          /* as a shell's: 128 + N for a signal, 127 or 126 if it could not be run */
    struct rusage usage; /* once it has been waited for */
} Workload;

/* It will have these signals blocked. With `spares_stdout`, it prints to standard error. */
bool workload_prepare(Workload *workload, char *const *words, const sigset_t *blocked,
                      bool spares_stdout, GError **error);
/* Lets it go, and returns once it has been executed or has failed to be. */
bool workload_start(Workload *workload, GError **error);

bool workload_has_ended(Workload *workload);
/* Waits for it. A workload never started just goes away. */
void workload_finish(Workload *workload);
/* Leaves it running, with the status of an interruption. */
void workload_abandon(Workload *workload);
