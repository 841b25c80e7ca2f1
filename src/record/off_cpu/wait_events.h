/* The two events of --off-cpu, which record when and where threads wait. */
#pragma once

#include "base/error.h"
#include "events/parse/parse.h"
#include "kernel/counters.h"
#include "record/off_cpu/wait_tracker.h"

void wait_events_add(EventList *events, i32 clock, MessageFunction *warn);

/* `switches` is one of the second event's descriptors. */
Wakeups wait_events_wakeups(const EventDescriptor *switches, int tracefs);
