/* The frames of one sample, innermost first, in a buffer that is reused for the next sample. */
#pragma once

#include "perfdata/abi.h"
#include "process/frame.h"

/* A record is at most 64 KiB, so no sample holds more frames, even of four bytes each. */
enum { STACK_CAPACITY = 1 << 15 };

typedef struct {
    Frame *frames;
    u64 *addresses; /* each frame's address in its process; NULL if not wanted */
    u32 limit;      /* the capacity */
    u32 depth;
    CutReason cut;
    u64 top; /* the stack pointer of the outermost frame, if the copy reached that */
} Stack;

static inline bool stack_is_full(const Stack *stack)
{
    return stack->depth >= stack->limit;
}

static inline void stack_push(Stack *stack, Frame frame, u64 address)
{
    if (stack_is_full(stack))
        return;
    if (stack->addresses)
        stack->addresses[stack->depth] = address;
    stack->frames[stack->depth++] = frame;
}
