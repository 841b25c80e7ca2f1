/*
 * How a thread's time divides between the kinds of core of a hybrid processor. An event of one kind
 * is enabled all the time, but is due to run only while the thread is on that kind. So only the
 * rest of that part may be made up for by scaling.
 */
#pragma once

#include "events/parse/parse.h"

/* What the kernel says of one event of one thread, in nanoseconds. */
typedef struct {
    const Pmu *kind;
    bool leads; /* its group */
    double enabled, running;
    double due; /* to be worked out */
} CoreTime;

/* `times` has all of one thread's that are of some kind of core. */
void core_times_settle(GArray *times);

/* The kind of core on which alone it counts; NULL if it has none. `specs` has its group. */
const Pmu *event_core_kind(const GPtrArray *specs, const EventSpec *spec);

/* Where only some kinds have events, adds one on each other kind. Alone there, it never takes
 * turns, and so tells how long a thread was away. */
void core_timers_add(EventList *list);

/* If an event's name is that of such a timer, which is not for showing, its "PMU//"; or NULL. */
const char *core_timer_pmu(const char *name);
