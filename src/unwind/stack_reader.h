/* Turns samples into frames, whichever kind of stack they have. Each thread has its own reader. */
#pragma once

#include "perfdata/sample.h"
#include "process/locator.h"
#include "process/stack.h"
#include "unwind/walk.h"

enum { RECENT_THREADS = 256 };

typedef struct {
    const Model *model;
    const Catalog *catalog;
    const Arch *arch[2]; /* for 64-bit and for 32-bit processes */
    RuleCache *rules;
    CgoCalls *cgo_calls; /* only while recording */
    ThreadView thread;
    i32 pid, tid; /* of `thread` */
    Locator locator;
    LastWalk last_walk;
    struct RecentThread {
        i32 pid, tid;
        ThreadView view;
    } recent_threads[RECENT_THREADS];
} StackReader;

/* `machine` is as uname names it. */
void stack_reader_init(StackReader *reader, const Model *model, const Catalog *catalog,
                       const char *machine);
void stack_reader_clear(StackReader *reader);

/* Call this whenever the model has changed. */
void stack_reader_invalidate(StackReader *reader);

/* Sets the thread and time for the addresses that follow. The thread seldom changes. */
static inline void stack_reader_enter(StackReader *reader, i32 pid, i32 tid, u64 moment)
{
    if (G_UNLIKELY(tid != reader->tid || pid != reader->pid || moment < reader->thread.since ||
                   moment >= reader->thread.until)) {
        struct RecentThread *recent = &reader->recent_threads[(u32)tid % RECENT_THREADS];
        if (tid != recent->tid || pid != recent->pid || moment < recent->view.since ||
            moment >= recent->view.until)
            *recent = (struct RecentThread){
                .pid = pid, .tid = tid, .view = model_thread(reader->model, pid, tid, moment)};
        reader->thread = recent->view;
        reader->pid = pid;
        reader->tid = tid;
    }
    reader->locator.process = reader->thread.space;
    reader->locator.moment = moment;
}

static inline Frame stack_reader_own_frame(StackReader *reader, const Sample *sample)
{
    return locator_frame(&reader->locator, sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, sample->ip,
                         FRAME_EXACT);
}

/* For an address without a CPU mode, such as a branch's end or a data address. */
Frame stack_reader_frame_anywhere(StackReader *reader, u64 address);

/* Fills an empty stack with at least one frame. `user_chain` is what the kernel deferred, or the
 * calls before an LBR call stack. */
void stack_reader_read(StackReader *reader, const Attr *attr, const Sample *sample,
                       Words user_chain, Stack *stack);

/* Pushes the sample's other code addresses: its own, and both ends of its branches. */
void stack_reader_add_places(StackReader *reader, const Sample *sample, Stack *stack);
