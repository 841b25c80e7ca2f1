/* Events that are open on a target: a descriptor for each event, thread and CPU. */
#pragma once

#include "events/spec.h"
#include "kernel/perf_event_open.h"

#include <sys/resource.h>

typedef struct {
    int fd;
    EventSpec *spec;
    Site site;
    u32 thread; /* its index in the target's */
    bool leads; /* its group's other descriptors follow it */
    bool starts_on_exec, is_on;
    bool is_slow_to_close; /* its spec may have been freed by then */
} Descriptor;

typedef struct {
    GArray *descriptors; /* NULL when nothing is open */
    const EventSpec *tracking_event;
    struct rlimit file_limit; /* as it was before */
    bool is_embedded;         /* in another's program, whose limits stay, and which is not forked */
} Counters;

typedef struct {
    u64 value;
    u64 enabled, running; /* nanoseconds; they differ if it had to take turns with other events */
    u64 lost;             /* records that found their ring full; 0 on kernels too old to say */
} CounterReading;

/* Starts or stops the groups that have an event of that name, or with NULL all. The tracker is not
 * among them. False if there are none. */
bool counters_switch(const Counters *counters, const char *name, bool on);
/* These leave alone what will start by itself when the command is executed. */
void counters_start(const Counters *counters);
void counters_start_tracking(const Counters *counters);
bool counters_any_on(const Counters *counters);
/* For the ends of a measurement. They do not wait for a fork that is under way. */
void counters_resume(const Counters *counters);
void counters_stop(const Counters *counters);

CounterReading descriptor_read(const Descriptor *descriptor);

/* Closes all but the first so many. */
void counters_truncate(Counters *counters, guint count);
void counters_clear(Counters *counters);
