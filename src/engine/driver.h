/* The two ways through a recording. What a visitor is shown does not depend on the number of
 * workers. */
#pragma once

#include "engine/worker.h"

typedef struct {
    void *context;
    /* Called on many threads at once, with a record in the worker's hand. NULL only takes the
     * census. */
    void (*visit)(void *context, Worker *worker);
    /* Ordered only: called after a worker's run of visits, one worker at a time and in time order.
     * False stops the pass. */
    bool (*flush)(void *context, Worker *worker);
    /* Ordered only: visit more than samples; and visit samples just as they are in the file. */
    bool wants_every_record, wants_unsettled;
    /* Ordered only: one visit at a time, each with the same worker, for those that keep state. */
    bool is_sequential;
    /* If set, called before any visit and whenever a pipe's header has grown, with no worker
     * running. */
    void (*prepare)(void *context);
} Visitor;

/* Visits every sample, in no order: for those that only add up. */
void drive_unordered(Session *session, const Visitor *visitor);
void drive_ordered(Session *session, const Visitor *visitor);

/* The ordered way again, for a caller that asks for each sample in turn. */
typedef struct Sequence Sequence;

Sequence *sequence_new(Session *session);
/* This completes the session's census. */
void sequence_free(Sequence *sequence);
/* A worker with the next sample in hand; NULL after the last. */
Worker *sequence_next(Sequence *sequence);
