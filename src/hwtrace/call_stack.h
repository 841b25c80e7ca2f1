/* The calls that are open in a thread, as its trace shows them. */
#pragma once

#include "hwtrace/segment.h"

typedef struct {
    u64 return_address;
    u16 flags; /* of the branch that opened it */
    u8 size;   /* of that instruction */
} TracedCall;

typedef struct {
    TracedCall *calls; /* outermost first */
    u32 depth, capacity;
    bool is_cut; /* it is known to lack its outermost calls */
} CallStack;

void call_stack_copy(CallStack *to, const CallStack *from);
void call_stack_clear(CallStack *stack);

/* For when the calls may have changed unseen. */
static inline void call_stack_forget(CallStack *stack)
{
    stack->depth = 0;
    stack->is_cut = true;
}

static inline u64 range_return_address(const FlowRange *range)
{
    return range->start + range->size;
}

/* A call of the next instruction only fetches its address, and never returns. */
static inline bool range_opens_call(const FlowRange *range)
{
    return range->flags & (IP_CALL | IP_ASYNC) && !(range->flags & IP_ABORT) &&
           range->target != range_return_address(range);
}

/* Where a trace begins, it has mostly come back from code that is not traced. */
static inline bool range_closes_call(const FlowRange *range)
{
    return range->flags & (IP_RETURN | IP_TRACE_BEGIN);
}

enum {
    RANGE_CHANGES_STACK =
        IP_CALL | IP_ASYNC | IP_RETURN | IP_TRACE_BEGIN | RANGE_IS_GAP | RANGE_UNWINDS
};

void call_stack_follow_unusual(CallStack *stack, const FlowRange *range);

/* `range` must be in its segment's array. */
static inline void call_stack_follow(CallStack *stack, const FlowRange *range)
{
    if (!(range->flags & RANGE_CHANGES_STACK))
        return;
    if (range_opens_call(range) && stack->depth < stack->capacity)
        stack->calls[stack->depth++] = (TracedCall){.return_address = range_return_address(range),
                                                    .flags = range->flags,
                                                    .size = range->last_size};
    else if (range_closes_call(range) && stack->depth &&
             stack->calls[stack->depth - 1].return_address == range->target)
        stack->depth--;
    else
        call_stack_follow_unusual(stack, range);
}

/* Writes a call chain of at most `most_frames`, from `ip` outwards, and returns its number of
 * words. `chain` has room for two words a frame. */
u32 call_stack_write_chain(const CallStack *stack, u64 ip, u64 kernel_start, u32 most_frames,
                           u64 *chain);
