/* The two drivers, unordered and time-ordered, that take a visitor through a recording. What it
 * sees does not depend on the number of workers. */
#pragma once

#include "engine/worker.h"

typedef struct {
    void *context;
    /* Called on many threads at once, for the worker's current record. If NULL, the pass only
     * counts the records. */
    void (*visit)(void *context, Worker *worker);
    /* Unordered only: if set, gets the batches, in memory, and takes their samples itself. */
    void (*visit_batch)(void *context, Worker *worker, Batch batch);
    /* Ordered only: if there are other workers, the first is shown some early samples before their
     * visits, until this returns false. It may only prepare for them. */
    bool (*preview)(void *context, Worker *worker);
    /* Ordered only: called after each slice of visits, one worker at a time and in time order.
     * Returning false stops the pass. */
    bool (*flush)(void *context, Worker *worker);
    /* Ordered only: also visit records other than samples; and skip sample completion. */
    bool wants_every_record, skips_completion;
    /* Ordered only: one visit at a time, on one worker, for visitors that keep state. */
    bool is_sequential;
    /* Give samples their parallelism (engine/parallelism.h), which takes the ordered driver. */
    bool wants_parallelism;
    /* If set, called before any visit and whenever a pipe's header has grown, with no worker
     * running. */
    void (*prepare)(void *context);
    /* If set, called between windows, with no visit under way. */
    void (*end_window)(void *context, Pool *pool);
} Visitor;

/* Visits every sample in any order, for visitors that only accumulate. */
void drive_unordered(Session *session, const Visitor *visitor);
void drive_ordered(Session *session, const Visitor *visitor);

/* The ordered driver as an iterator. */
typedef struct SampleIterator SampleIterator;

SampleIterator *sample_iterator_new(Session *session);
/* Also completes the session's record statistics. */
void sample_iterator_free(SampleIterator *iterator);
/* Returns a worker that holds the next sample; NULL after the last. */
Worker *sample_iterator_next(SampleIterator *iterator);
