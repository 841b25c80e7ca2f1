/* How a thread's time divides between the kinds of core of a hybrid processor. An event for one
 * kind is enabled all the time, but can run only while the thread is on that kind. So its count
 * must be scaled up to that part of the time, and no further. */
#pragma once

#include "events/event_list.h"

/* The kernel's times for one event of one thread, in nanoseconds. */
typedef struct {
    const Pmu *kind;
    bool leads; /* it is the leader of its group */
    double enabled, running;
    double due; /* the result: how long it would have run without multiplexing */
} CoreTime;

/* Sets `due` in the CoreTimes of all of one thread's events that belong to a kind of core. */
void core_times_compute_due(GArray *times);

/* The one kind of core that the event counts on, or NULL. `specs` must hold its group. */
const Pmu *event_core_kind(const GPtrArray *specs, const EventSpec *spec);

/* If only some kinds of core have events, adds a timer event on each other kind. Being alone, it is
 * never multiplexed, and so measures the thread's time there. */
void core_timers_add(EventList *list);

/* For the name of such a timer, which is not shown, returns its "PMU//"; otherwise NULL. */
const char *core_timer_pmu(const char *name);
