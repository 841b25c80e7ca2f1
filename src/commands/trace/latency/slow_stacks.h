/* Names the stacks of a function's slow calls, and groups the calls by them. */
#pragma once

#include "commands/trace/latency/timed_function.h"
#include "fields/own_code.h"

typedef struct {
    Scope scope;
    const char *binary; /* NULL unless it is a real frame */
    CodeOwner owner;
    bool is_cut;  /* it marks where the recorded stack ends too soon */
    bool repeats; /* it called itself from the same line */
    u32 folded;   /* if not 0, it stands for that many frames */
} Caller;

typedef struct {
    GArray *callers;  /* innermost first, without the start-up frames */
    GPtrArray *calls; /* TimedCall, longest first */
    u64 total;
} SlowStack;

/* Returns SlowStacks, by falling total. If `most_callers` is not 0, stacks are shortened to that,
 * and those that then look alike are one. */
GPtrArray *slow_stacks_new(const TimedFunction *function, const Catalog *catalog, u64 most_callers);

static inline u64 slow_stack_median(const SlowStack *stack)
{
    return ((const TimedCall *)stack->calls->pdata[stack->calls->len / 2])->duration;
}
