/* Joins the start and end of each call of the timed functions, and adds it to its function. */
#pragma once

#include "commands/trace/latency/latency_probes.h"
#include "commands/trace/syscall_tracker.h"

/* `functions` are TimedFunction pointers, and `sites` their LatencySites. */
void call_timer_run(Session *session, const TrackerOptions *tracker, const GPtrArray *functions,
                    const GArray *sites);
