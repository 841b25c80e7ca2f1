/* The frames of one sample, innermost first, in a buffer that is used again for the next. */
#pragma once

#include "model/frame.h"

/* A record is at most 64 KiB, so no sample holds more frames, even of four bytes each. */
enum { STACK_CAPACITY = 1 << 15 };

typedef struct {
    u32 depth;
    u32 limit;   /* at most STACK_CAPACITY */
    bool is_cut; /* it was unwound, and not as far as the thread's first function */
    Frame *frames;
} Stack;

static inline bool stack_is_full(const Stack *stack)
{
    return stack->depth >= stack->limit;
}

static inline void stack_push(Stack *stack, Frame frame)
{
    if (!stack_is_full(stack))
        stack->frames[stack->depth++] = frame;
}
