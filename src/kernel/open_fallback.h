/* What perch gives up, of what the user did not ask for, when the kernel refuses an event. */
#pragma once

#include "base/error.h"
#include "events/spec.h"
#include "kernel/perf_event_open.h"

/* False if nothing is left to give. `*cause`, the errno, is then the one to explain. */
bool open_fallback_apply(EventSpec *spec, EventSpec *leader, Site site, int *cause, Teller *warn);

/* Whether a refusal only means that this machine cannot count the event. */
bool open_error_means_unsupported(const EventSpec *spec, int cause);
