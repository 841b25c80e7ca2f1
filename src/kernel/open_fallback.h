/* The fallbacks for an event that the kernel refuses. None changes what the user asked for. */
#pragma once

#include "base/error.h"
#include "events/spec.h"
#include "kernel/perf_event_open.h"

/* Changes the event for another try. False if no fallback is left; `*cause` is then the errno to
 * explain. */
bool open_fallback_apply(EventSpec *spec, EventSpec *leader, EventSite site, int *cause,
                         MessageFunction *warn);
