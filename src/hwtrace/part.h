/* A part is a run of one thread's ranges in a segment. Its samples depend on all that the thread
 * did before, perhaps on other CPUs. So each part is summed up while it is decoded. One worker then
 * takes the threads' state through those summaries, in time order, and all make the samples. */
#pragma once

#include "hwtrace/call_stack.h"
#include "hwtrace/synthesized_events.h"

/* What a thread's samples need of its past. */
typedef struct {
    CallStack stack;
    u64 clock;        /* the sum of its intervals' lengths */
    u64 next_ip;      /* 0 unless it is being traced */
    GArray *branches; /* BranchEntry, oldest first: the latest, if branch stacks are wanted */
} ThreadPast;

typedef struct {
    u64 from, to, flags;
} BranchEntry;

typedef struct {
    const Segment *segment;
    const FlowRange *first, *end;
    ThreadId thread;

    u64 instructions, length;
    u32 other_samples;
    GArray *unpaired; /* u32: the ranges that change the stack, less the calls that return */
} FlowPart;

/* Ranges up to one that has a later time. The time between is spread over their instructions. */
typedef struct {
    const FlowRange *end;
    u64 instructions;
    u64 length; /* in the unit of the events' period */
} ClockInterval;

ClockInterval interval_at(const FlowRange *first, const FlowRange *end,
                          const SynthesizedEvents *events);

/* Returns a decoded segment's FlowParts, each of which makes a bounded amount of samples. */
GArray *parts_of(const Segment *segment, const SynthesizedEvents *events);

static inline u64 part_time(const FlowPart *part)
{
    return part->first[-1].time;
}

/* An upper bound, for a thread whose clock is at `clock`. */
static inline u64 part_instruction_samples(const FlowPart *part, const SynthesizedEvents *events,
                                           u64 clock)
{
    const u64 due = (clock % events->period + part->length) / events->period;
    return events->instructions ? MIN(due, part->instructions) : 0;
}

/* An estimate of the bytes that the part's samples take. */
u64 part_output_size(const FlowPart *part, const SynthesizedEvents *events, u64 clock, u32 depth);

void thread_past_copy(ThreadPast *to, const ThreadPast *from);
void thread_past_clear(ThreadPast *state);

/* Adds a branch to the latest ones. */
void thread_past_add_branch(ThreadPast *state, const FlowRange *range, u32 most);
/* Brings all but `next_ip` to the end of the part. */
void thread_past_pass(ThreadPast *state, const FlowPart *part, const SynthesizedEvents *events);
