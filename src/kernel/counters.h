/* Events that are open on a target: a descriptor for each event, thread and CPU. */
#pragma once

#include "events/spec.h"
#include "kernel/perf_event_open.h"

#include <sys/resource.h>

typedef struct {
    int fd;
    u64 id;
    EventSpec *spec;
    EventSite site;
    u32 thread; /* index into Target.threads */
    bool leads; /* a group leader; its members follow it in the array */
    bool starts_on_exec, is_on;
    bool is_slow_to_close; /* stored here, as the spec may be freed before the close */
} EventDescriptor;

typedef struct {
    GArray *descriptors; /* NULL when nothing is open */
    const EventSpec *tracking_event;
    struct rlimit file_limit; /* the limit to restore */
    bool is_embedded;         /* inside another program: change no limits, and do not fork */
} Counters;

typedef struct {
    u64 value;
    u64 enabled, running; /* nanoseconds; they differ under multiplexing */
    u64 lost;             /* records dropped as the ring buffer was full; 0 before Linux 6.0 */
} CounterReading;

/* Enables or disables the groups that have an event of that name, or all groups if it is NULL, but
 * never the tracking event or one that is always on. False if there are none. */
bool counters_switch(const Counters *counters, const char *name, bool on);
/* These two skip the events that have enable_on_exec. */
void counters_start(const Counters *counters);
void counters_start_tracking(const Counters *counters);
bool counters_any_on(const Counters *counters);
/* Enable and disable all groups at once, without the retry for a fork that is under way. */
void counters_resume(const Counters *counters);
void counters_stop(const Counters *counters);

/* Enables or disables the hardware traces that are meant to be on: those that write to the AUX area
 * of `site`, or if that is NULL, all. */
void counters_switch_traces(const Counters *counters, const EventSite *site, bool on);

/* Numbers the AUX areas. perf expects a CPU's to have that CPU's number. */
static inline u32 descriptor_aux_index(const EventDescriptor *descriptor)
{
    return descriptor->site.cpu < 0 ? descriptor->thread : (u32)descriptor->site.cpu;
}

CounterReading descriptor_read(const EventDescriptor *descriptor);

/* Closes all but the first `count` descriptors. */
void counters_truncate(Counters *counters, guint count);
void counters_clear(Counters *counters);
