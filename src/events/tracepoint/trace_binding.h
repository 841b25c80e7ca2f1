/* Binds the fields that an analysis names to their places in a tracepoint's data, once for each
 * event, so that reading a sample looks up no name. */
#pragma once

#include "events/tracepoint/tracepoint.h"

enum { MOST_BOUND_FIELDS = 8 };

/* A tracepoint that an analysis reads. A table of these ends in a zeroed entry. */
typedef struct {
    const char *tracepoint; /* "system:name", in which * matches anything */
    int kind;               /* the analysis's own code for it; not 0 */
    /* "pfn|page" is a field that kernels have named in two ways. NULL leaves a slot empty. */
    const char *fields[MOST_BOUND_FIELDS];
} TraceSpec;

/* A field that the tracepoint lacks has no name, and reads as 0 or "". */
typedef struct {
    int kind; /* 0 if no spec matches */
    const Tracepoint *tracepoint;
    TraceField tid;                       /* the running thread, by the kernel's own id */
    TraceField fields[MOST_BOUND_FIELDS]; /* in the spec's order */
} TraceBinding;

/* Binds by the first spec that matches. `tracepoint` may be NULL. */
TraceBinding trace_bind(const TraceSpec *specs, const Tracepoint *tracepoint);

/* Fills `bindings` with a TraceBinding for each event's tracepoint. A tracepoint that was recorded
 * twice reports everything twice, so only its first event is bound. */
void trace_bind_events(const TraceSpec *specs, const GPtrArray *tracepoints, GArray *bindings);

/* Binds one field of a tracepoint of the running kernel. False if there is no such field. */
bool trace_bind_live_field(int tracefs, const char *tracepoint, const char *names,
                           TraceField *field);

static inline bool trace_binding_has(const TraceBinding *binding, unsigned field)
{
    return binding->fields[field].name;
}

static inline u64 trace_binding_number(const TraceBinding *binding, unsigned field, Bytes raw)
{
    return trace_field_number(&binding->fields[field], raw);
}
