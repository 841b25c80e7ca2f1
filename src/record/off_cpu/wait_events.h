/* The two events that tell when and where threads wait. */
#pragma once

#include "kernel/counters.h"
#include "record/attrs/sampling.h"
#include "record/off_cpu/wait_tracker.h"

void wait_events_add(EventList *events, i32 clock, Teller *warn);

/* `switches` is one of the second event's descriptors. */
Wakeups wait_events_wakeups(const Descriptor *switches, int tracefs);

/* Those of the options that apply to one of them. */
SamplingOptions wait_event_options(const EventSpec *spec, const SamplingOptions *options);
