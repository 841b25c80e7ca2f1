/* Writes events in the Trace Event format, which Perfetto and Chrome read. */
#pragma once

#include "base/intern.h"
#include "ui/json_text.h"
#include "ui/terminal.h"

/* The CPUs are shown as threads of a process whose id is above the kernel's highest. */
enum { CPUS_PID = 1 << 23 };
enum { US_DECIMALS = 3, MEGABYTE = 1000 * 1000 };

typedef struct {
    Terminal *terminal;
    GString *out;
    InternTable *named; /* the processes and threads whose names are written */
    size_t event_start; /* in `out` */
    u64 size;           /* of the events so far */
} TraceEvents;

void trace_events_init(TraceEvents *events, Terminal *terminal);
void trace_events_clear(TraceEvents *events);

/* The caller writes the time next, in microseconds, and then any other members. */
GString *trace_event_begin(TraceEvents *events, char phase, i64 pid, i64 tid);
void trace_event_end(TraceEvents *events);

/* Names the thread, and its process, unless they have been named. */
void trace_events_name_thread(TraceEvents *events, i32 pid, i32 tid, const char *name);

/* If the trace is too large for viewers, `note` is told so, with these options to ask for less. */
void trace_events_finish(TraceEvents *events, MessageFunction *note, const char *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceEvents, trace_events_clear)
