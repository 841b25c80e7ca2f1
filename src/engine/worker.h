/* One thread's state for decoding and unwinding samples. It reads the model and changes nothing
 * shared. */
#pragma once

#include "engine/access_reader.h"
#include "engine/batch.h"
#include "engine/session.h"
#include "unwind/stack_reader.h"

typedef struct {
    const Session *session;
    unsigned number;
    RecordStats stats; /* only of malformed samples and cut stacks */

    /* The current record. */
    const TimedRecord *current;
    const Event *event;
    Sample sample;
    StackReader stacks;
    AccessReader accesses;

    /* What a visitor prints for the current slice. Embedded, to be on the same cache lines. */
    GString out;
} Worker;

Worker *worker_new(const Session *session, unsigned number);
void worker_free(Worker *worker);

/* Makes a record the current one. If it is not a sample, `sample` gets its trailer. Returns false
 * if it is unusable. */
bool worker_take(Worker *worker, const TimedRecord *timed);

static inline Frame worker_sample_frame(Worker *worker)
{
    return stack_reader_own_frame(&worker->stacks, &worker->sample);
}

/* Returns the frame of the instruction that made the access. */
static inline Frame worker_access(Worker *worker, Access *access)
{
    Frame own = worker_sample_frame(worker);
    access_reader_read(&worker->accesses, &worker->stacks, worker->current->event, &worker->sample,
                       &own, access);
    return own;
}

/* The stack at the interrupt. Both arrays hold STACK_CAPACITY elements; `addresses` may be NULL. */
Stack worker_recorded_stack(Worker *worker, Frame *frames, u64 *addresses);
/* As worker_recorded_stack, but a precise sample's stack starts at the sample's own address. */
Stack worker_stack(Worker *worker, Frame *frames, u64 *addresses);

/* For a visitor that lists stacks: counts this one, if it is cut short. */
void worker_count_cut(Worker *worker, const Stack *stack);

/* Fills `places` with every code address that the sample holds. */
void worker_places(Worker *worker, Stack *places);
