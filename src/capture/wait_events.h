/* The two events that tell when and where threads wait. */
#pragma once

#include "capture/sampling.h"

void wait_events_add(EventList *events, Teller *warn);

/* Those of the options that apply to one of them. */
SamplingOptions wait_event_options(const EventSpec *spec, const SamplingOptions *options);
