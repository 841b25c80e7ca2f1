/* How to get from a frame to its caller's. */
#pragma once

#include "symbols/dwarf/cfi.h"

typedef enum {
    STEP_BY_ROW = 1,
    STEP_NONE,             /* its thread or goroutine began here */
    STEP_FIBER_START,      /* a fiber's first function returns here, though no call led here */
    STEP_FROM_STUB,        /* the stack is as the call left it, but for `dropped` bytes */
    STEP_FROM_CLONE,       /* likewise in the parent, or by `row`; the child begins here */
    STEP_FROM_SIGNAL,      /* the registers are in a signal frame */
    STEP_BY_FRAME_POINTER, /* or by the back chain; as in JIT code */
    STEP_UNKNOWN,          /* there is no CFI, and no rule can be derived */
    STEP_WITHOUT_FILE,     /* the binary's file cannot be found */
    /* Go's runtime switches stacks in these. `row` is valid only before the switch. */
    STEP_GO_SWITCH,   /* it switches back later, as systemstack does */
    STEP_GO_CALLBACK, /* from C's stack to a goroutine's */
    STEP_GO_LEAVE,    /* it leaves the goroutine, which may then run on another thread */
} StepKind;

typedef struct {
    u8 kind;                    /* a StepKind */
    bool has_frame_record;      /* the kernel's chain has its caller */
    bool is_frameless_go;       /* the frame pointer is still the caller's */
    bool is_systemstack_switch; /* it never runs, but marks a stack switch */
    bool is_doubtful;           /* `row` needs confirming, as when it is derived from code */
    bool never_returns;         /* set only for code without CFI */
    bool follows_no_call;       /* a return address with no call before it */
    bool is_no_caller;          /* nor is it a label that code might have pushed */
    bool calls_c;               /* Go's asmcgocall */
    u8 extra_records;           /* frame records below the real one, without a return address */
    u8 dropped;
    bool link_is_live;        /* the link register holds the return address */
    union {                   /* there is no padding, so that steps can be compared as bytes */
        i32 record_from_cfa;  /* where the frame pointer points */
        u32 signal_registers; /* from the stack pointer */
    };
    const CfiRow *row;
} Step;

/* Whether the kernel or a library put the frame's address on the stack, which makes it exact. */
static inline bool step_has_exact_address(const Step *step)
{
    return step->kind == STEP_FIBER_START || step->kind == STEP_FROM_SIGNAL;
}

/* Whether the frame is the first of its thread, fiber or goroutine. */
static inline bool step_is_root(const Step *step)
{
    return step->kind == STEP_NONE || step->kind == STEP_FIBER_START ||
           step->kind == STEP_GO_LEAVE || (step->kind == STEP_BY_ROW && step->row->is_outermost);
}
