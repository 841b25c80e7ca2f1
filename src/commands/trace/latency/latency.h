/* `trace --latency`: how long functions and system calls take, and who made the slow calls. */
#pragma once

#include "commands/trace/trace_run.h"
#include "events/selection.h"
#include "kernel/target/measurement.h"

typedef struct {
    GPtrArray *functions; /* TimedFunction; NULL without --latency */
    GArray *sites;
} Latency;

/* Finds what each of `lists` names. Adds probes to `selection`, and system calls to `trace`. */
bool latency_prepare(Latency *latency, const GPtrArray *lists,
                     const MeasurementOptions *measurement, Selection *selection,
                     TraceOptions *trace, GError **error);
void latency_clear(Latency *latency);

/* Times the calls in a session, and prints the result. */
void latency_run(const Latency *latency, Session *session, const TrackerOptions *tracker,
                 const TraceOptions *options, Terminal *terminal);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Latency, latency_clear)
