/* One thread's means of making sense of samples. It reads the model and changes nothing shared. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"
#include "unwind/unwind.h"

typedef struct {
    const Session *session;
    unsigned number;
    const Arch *arch[2]; /* for 64-bit and for 32-bit processes */
    RuleCache *rules;
    Census census; /* only of malformed samples and cut stacks */

    /* The record in hand. */
    const Delivery *delivery;
    const Event *event;
    Sample sample;
    ThreadView thread;
    i32 pid, tid; /* that `thread` is of */
    Locator locator;
} Worker;

Worker *worker_new(const Session *session, unsigned number);
void worker_free(Worker *worker);

/* To be called whenever the model has changed. */
void worker_forget(Worker *worker);

/* Takes a record in hand. For one that is not a sample, `sample` is its trailer. False if it is
 * unusable. */
bool worker_take(Worker *worker, const Delivery *delivery);

static inline Frame worker_sample_frame(Worker *worker)
{
    return locator_frame(&worker->locator, worker->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK,
                         worker->sample.ip, FRAME_EXACT);
}

/* For an address that does not say whose it is: a branch's end, or data. */
Frame worker_frame_anywhere(Worker *worker, u64 address);

/* Fills `frames`, which has room for STACK_CAPACITY, from whichever kind of stack the sample has.
 */
Stack worker_stack(Worker *worker, Frame *frames);
