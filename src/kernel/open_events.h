/* The one way that events are opened: as asked, or else with what the user left unsaid given up. */
#pragma once

#include "base/error.h"
#include "kernel/counters.h"
#include "kernel/target/target.h"

typedef struct {
    GPtrArray *specs;
    EventSpec *tracking_event; /* for mmap, comm and fork records, on every CPU; or NULL */
    bool on_each_cpu;          /* even for a thread, as a ring that children share requires */
    bool starts_on_exec;       /* if the target is a command */
    bool allows_absence;       /* an event that the machine lacks is marked, and is no error */
    bool is_embedded;          /* as a Counters has it */
} OpenRequest;

/* Opens them, stopped, with their filters set. Their attrs and names may change. */
bool counters_open(Counters *counters, const OpenRequest *request, Target *target, pid_t command,
                   Teller *warn, GError **error);
