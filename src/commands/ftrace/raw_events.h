/* Reads a tracer's events in binary. The kernel's text would cost a look-up of a name for each
 * line, and has only seven digits of a duration. */
#pragma once

#include "commands/ftrace/ftrace_run.h"
#include "events/tracepoint/trace_field.h"
#include "events/tracepoint/trace_page.h"

typedef struct {
    GArray *pipes; /* int: one for each CPU of the target */
    u8 *page;
    size_t page_size;
    u64 most_pages; /* more than one buffer holds */
    unsigned long_size;
    TraceField type, tid; /* which every event has */
    guint cpu_index;      /* of the event that is being visited */
} RawEvents;

/* Clear them before the run is closed, even if this fails. */
bool raw_events_open(RawEvents *events, const FtraceRun *run, GError **error);
void raw_events_clear(RawEvents *events);
/* Visits at least all that the buffers held at the call, one CPU after another. */
void raw_events_read(RawEvents *events, TraceEventVisitor *visit, void *context);

/* The `type` of a tracepoint "system:name"; 0 if there is none. */
u64 raw_event_type(int tracefs, const char *tracepoint);

typedef void CallVisitor(void *context, u64 function, u64 ns);

/* Runs the graph tracer, and visits each call as it returns. `function` is an address in it. */
bool raw_events_time_calls(Invocation *invocation, FtraceOptions *options, CallVisitor *visit,
                           void *context, u64 *lost, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RawEvents, raw_events_clear)
