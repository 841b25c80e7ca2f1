/* Joins the two ends of each system call, and tells of calls and other events in time order. */
#pragma once

#include "commands/trace/tracees.h"
#include "engine/worker.h"

typedef enum { HAPPENS_OTHER, HAPPENS_MINOR_FAULT, HAPPENS_MAJOR_FAULT, HAPPENS_RUNTIME } Happening;

typedef struct {
    void *context;
    /* The worker has the sample of its end in hand, or is NULL if there is none. */
    void (*hear_call)(void *context, Tracee *tracee, Worker *worker);
    void (*hear_event)(void *context, Tracee *tracee, Happening happening, Worker *worker);
    void (*hear_loss)(void *context, u64 count);
    /* For after a run of those. False stops the pass. */
    bool (*flush)(void *context);
} TraceListener;

typedef struct {
    Tracees *tracees;
    u32 own_events; /* so many come first, and are for showing whatever they are */
    bool names_descriptors;
    const GArray *hidden_pids; /* int, ascending; may be NULL */
} TracingOptions;

void tracing_run(Session *session, const TracingOptions *options, const TraceListener *listener);
