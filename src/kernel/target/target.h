/* What is to be measured: a command, running threads, or whole CPUs. */
#pragma once

#include "system/process.h"

typedef struct {
    const char *pids, *tids, *user, *cpus; /* as typed */
    bool all_cpus, per_thread;
    bool has_descendants; /* of `pids`, which are already running */
    Choice inherit;
} TargetOptions;

typedef enum {
    TARGET_COMMAND,
    TARGET_LISTED, /* -p and -t */
    TARGET_USER,
    TARGET_ALL_THREADS, /* every thread, each with its own events */
    TARGET_CPUS,
} TargetKind;

typedef struct {
    TargetKind kind;
    GArray *online, *cpus; /* int: all, and those to measure on */
    GArray *pids, *tids;
    uid_t user;
    bool inherits;
    GArray *threads; /* ThreadStatus, by thread id; none for TARGET_CPUS */
} Target;

bool target_init(Target *target, const TargetOptions *options, bool has_command, GError **error);
void target_clear(Target *target);

/* The ThreadStatus of each thread that is running now. `command` is the workload's pid. Threads in
 * `known`, an earlier list or NULL, are not read again. */
GArray *target_list_threads(const Target *target, pid_t command, GArray *known);
/* How many threads in such a list the target does not have. */
unsigned target_count_new_threads(const Target *target, const GArray *threads);

/* Whether all that -p and -t named has exited. */
bool target_has_exited(const Target *target);
