/* One visit at a time, in time order, to the hits of some tracepoints, with their fields found. */
#pragma once

#include "engine/worker.h"
#include "fields/filter.h"

enum { MOST_WISHED_FIELDS = 6 };

/* A list of these ends in one without a name. A field such as "pfn|page" has had two names. */
typedef struct {
    const char *tracepoint;
    int kind; /* the caller's own */
    const char *fields[MOST_WISHED_FIELDS];
} TraceWish;

typedef struct {
    int kind;
    const Tracepoint *tracepoint;
    const TraceField *fields; /* as they were wished for */
    const Sample *sample;
    Worker *worker;
    i64 task; /* tells threads apart, even the idle ones and those of other PID namespaces */
    bool is_selected; /* by the filter. Others still end what a selected one began */
} TraceHit;

typedef struct {
    const TraceWish *wishes;
    const Filter *filter;
    void *context;
    void (*visit)(void *context, const TraceHit *hit);
    /* These may be NULL. The second is for the beat of a live recording: false stops the pass. */
    void (*note_loss)(void *context);
    bool (*note_time)(void *context, u64 time);
} TracepointPass;

void tracepoint_pass_run(Session *session, const TracepointPass *pass);

static inline u64 hit_number(const TraceHit *hit, unsigned field)
{
    return trace_field_number(&hit->fields[field], hit->sample->raw);
}
