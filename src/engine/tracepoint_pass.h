/* Visits the samples of some tracepoints one at a time, in time order, with their fields bound. */
#pragma once

#include "engine/driver.h"
#include "events/tracepoint/trace_binding.h"
#include "fields/filter.h"

typedef struct {
    int kind; /* of the TraceSpec */
    const TraceBinding *binding;
    const Sample *sample;
    Worker *worker;
    i64 task; /* tells threads apart, even the idle ones and those of other PID namespaces */
    /* By the filter. Other hits are visited too, since they may end what a selected hit began. */
    bool is_selected;
} TraceHit;

typedef struct {
    const TraceSpec *specs;
    const Filter *filter;
    void *context;
    void (*on_hit)(void *context, const TraceHit *hit);
    void (*on_loss)(void *context); /* may be NULL */
    /* Called periodically in a live recording; may be NULL. Returning false stops the pass. */
    bool (*on_tick)(void *context, u64 time);
    const Visitor *also_visit; /* if set, a sequential visitor that shares the pass */
} TracepointPass;

void tracepoint_pass_run(Session *session, const TracepointPass *pass);

typedef struct {
    Session *session;
    const TracepointPass *pass;
    GArray *bindings; /* TraceBinding, by event; empty at first */
    bool is_stopped;
} TracepointPassState;

/* The visitor that tracepoint_pass_run runs, for a pass that something else drives. */
Visitor tracepoint_pass_visitor(TracepointPassState *state);

static inline bool hit_has(const TraceHit *hit, unsigned field)
{
    return trace_binding_has(hit->binding, field);
}

static inline u64 hit_number(const TraceHit *hit, unsigned field)
{
    return trace_binding_number(hit->binding, field, hit->sample->raw);
}
