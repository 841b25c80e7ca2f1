/* Opens events on a target. If the kernel refuses, retries without what the user did not ask
 * for. */
#pragma once

#include "base/error.h"
#include "kernel/counters.h"
#include "kernel/target/target.h"

typedef struct {
    GPtrArray *specs;
    EventSpec *tracking_event; /* for mmap, comm and fork records, on every CPU; or NULL */
    bool on_each_cpu;        /* even for threads, as inherited events with a ring buffer require */
    bool starts_on_exec;     /* if the target is a command */
    bool allows_unsupported; /* mark an unsupported event instead of failing */
    bool is_embedded;        /* see Counters */
} OpenRequest;

/* Opens the events, disabled and with their filters set. Their attrs and names may change. */
bool counters_open(Counters *counters, const OpenRequest *request, Target *target, pid_t command,
                   MessageFunction *warn, GError **error);
