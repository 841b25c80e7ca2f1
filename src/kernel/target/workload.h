/* The command to profile. It is forked and waits, so that events are attached before its exec. */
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

static inline u64 timeval_ns(struct timeval time)
{
    return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_usec * 1000;
}

/* Forks the workload, which will run with `blocked` as its signal mask. With `redirects_stdout`,
 * its standard output goes to standard error. */
bool workload_prepare(Workload *workload, char *const *words, const sigset_t *blocked,
                      bool redirects_stdout, GError **error);
/* Lets the workload exec, and returns once the exec has succeeded or failed. */
bool workload_start(Workload *workload, GError **error);

bool workload_has_ended(Workload *workload);
/* Waits for the workload. One that was never started exits at once. */
void workload_finish(Workload *workload);
/* Leaves the workload running, and sets its status as if SIGINT had ended it. */
void workload_abandon(Workload *workload);
