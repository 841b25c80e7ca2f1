/* The past of each traced thread, which is taken through the parts in time order. */
#pragma once

#include "hwtrace/part.h"

typedef struct {
    ThreadPast past;
    const ThreadLife *life;
    const Execution *execution;
    u64 unsampled; /* instructions since its last sample */
} TracedThread;

typedef struct TracedThreads TracedThreads;

TracedThreads *traced_threads_new(const Model *model, const TraceContext *context);
void traced_threads_free(TracedThreads *threads);

/* The part's thread, as it is at the part's start. */
TracedThread *traced_threads_enter(TracedThreads *threads, const FlowPart *part);
/* Brings that thread to the part's end. */
void traced_threads_leave(TracedThreads *threads, TracedThread *thread, const FlowPart *part,
                          const SynthesizedEvents *events);
