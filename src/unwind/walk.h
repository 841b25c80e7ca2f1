/* The state of unwinding one sample, and the ways of stepping from a frame to its caller. */
#pragma once

#include "perfdata/sample.h"
#include "process/locator.h"
#include "process/stack.h"
#include "unwind/go/cgo_calls.h"
#include "unwind/machine_state.h"
#include "unwind/rule_cache.h"

typedef enum { CALLER_FOUND, CALLER_INTERRUPTED, CALLER_NONE, CALLER_LOST } Outcome;

/* The stack pointers of the last walk's frames, by their depths modulo the count. */
enum { KEPT_POINTERS = 32 };
typedef struct {
    u64 pointers[KEPT_POINTERS];
} LastWalk;

typedef struct {
    const Arch *arch;
    const Sample *sample;
    RuleCache *rules;
    Locator *locator;
    CgoCalls *cgo_calls; /* NULL unless the live process can be read on the sample's clock */
    LastWalk *last;
    Stack *stack; /* its last frame is the one being stepped from */

    MachineState state;
    u64 ip;
    bool is_innermost; /* or interrupted by a signal: any register may be live */
    bool has_fp_of_record;
    /* The frame that the last step started from. */
    u64 callee_sp, callee_fp;
    u64 cfa; /* 0 unless a rule gave it */
} StackWalk;

/* Each leaves the caller's registers in `state`, and its address in `ip`. */
Outcome walk_by_row(StackWalk *walk, const CfiRow *row);
Outcome walk_from_stub(StackWalk *walk, u32 dropped);
Outcome walk_from_signal(StackWalk *walk, u32 registers_offset);
Outcome walk_by_frame_pointer(StackWalk *walk);

/* The register where a chain of frames starts. */
static inline u8 walk_chain_register(const Arch *arch)
{
    return arch->chain == CHAIN_OF_STACKS ? arch->sp : arch->fp;
}

/* Reads one link of that chain, from a value of that register. */
bool walk_read_link(const StackWalk *walk, u64 pointer, u64 *caller_pointer, u64 *return_address);

/* The frame at a user-mode address; false unless the address is in executable memory. */
static inline bool walk_frame_at(const StackWalk *walk, u64 address, FrameKind kind, Frame *frame)
{
    const Mapping *mapping =
        locator_mapping(walk->locator, PERF_RECORD_MISC_USER, address - (kind != FRAME_EXACT));
    *frame = frame_in(mapping, PERF_RECORD_MISC_USER, address, kind);
    return mapping && mapping->is_executable;
}

static inline const Step *walk_step_of(const StackWalk *walk, Frame frame)
{
    return rule_cache_step(walk->rules, walk->arch, frame);
}

/* Whether the frame pointer of the frame last stepped from pointed at its own frame record. */
static inline bool walk_was_at_record(const StackWalk *walk, const Step *step)
{
    return step->has_frame_record && walk->cfa + (u64)step->record_from_cfa == walk->callee_fp;
}

static inline CallVerdict walk_verdict_on(const StackWalk *walk, Frame caller)
{
    return call_verdict(rule_cache_call_check(walk->rules), walk->arch, caller,
                        walk->stack->frames[walk->stack->depth - 1]);
}
