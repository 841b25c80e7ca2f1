/* How to get from a frame to its caller's. */
#pragma once

#include "symbols/dwarf/cfi.h"

typedef enum {
    STEP_BY_ROW = 1,
    STEP_NONE,             /* it is where its thread or goroutine began */
    STEP_PLANTED,          /* no call led here: it is what a fiber's first function returns to */
    STEP_FROM_STUB,        /* the stack is as the call left it, but for `dropped` bytes */
    STEP_FROM_CLONE,       /* the same in the parent; the child begins here */
    STEP_FROM_SIGNAL,      /* the registers are in a signal frame */
    STEP_BY_FRAME_POINTER, /* it is a JIT's code */
    STEP_UNKNOWN,          /* it has no rules, and its code proves none */
    STEP_BLIND,            /* its file is not at hand, so nothing is known */
    /* Go's runtime changes stacks in these. `row` holds only until it has. */
    STEP_GO_SWITCH,   /* it will come back, as from systemstack */
    STEP_GO_CALLBACK, /* from C's stack to a goroutine's */
    STEP_GO_DEPART,   /* it leaves the goroutine, which may then run on another thread */
} StepKind;

typedef struct {
    u8 kind;               /* a StepKind */
    bool has_frame_record; /* the caller's frame pointer and the return address, side by side */
    bool is_frameless_go;  /* the frame pointer is still the caller's */
    bool is_systemstack_switch; /* it is never run, but stands for a switch of stacks */
    bool is_doubtful;     /* the row is not to be trusted alone, as when it is derived from code */
    bool never_returns;   /* known only of code without rules */
    bool follows_no_call; /* it is a return address, but no call comes before it */
    bool is_no_caller;    /* nor is it a label that code might push by hand */
    bool calls_c;         /* it is Go's asmcgocall */
    u8 extra_records;     /* below the true one, with no return address */
    u8 dropped;
    i32 record_from_cfa;
    const CfiRow *row;
} Step;

/* Its return address was put on the stack by the kernel or by a library, and is an exact one. */
static inline bool step_is_never_called_from(const Step *step)
{
    return step->kind == STEP_PLANTED || step->kind == STEP_FROM_SIGNAL;
}

/* Whether the frame is the first of its thread, fiber or goroutine. */
static inline bool step_is_root(const Step *step)
{
    return step->kind == STEP_NONE || step->kind == STEP_PLANTED || step->kind == STEP_GO_DEPART ||
           (step->kind == STEP_BY_ROW && step->row->is_outermost);
}
