#include "unwind/chains/kernel_chain.h"

#include "unwind/go/go_stacks.h"

u32 kernel_chain_user_start(const Sample *sample)
{
    for (u32 index = 1; index < sample->chain.count; index++)
        if (words_at(sample->chain, index - 1) == PERF_CONTEXT_USER)
            return index;
    return 0;
}

/* Repeats the kernel's walk in the stack copy. Returns the chain index of the return address that
 * the kernel read from the frame record at `record`, or 0 if it never reached that record. */
static u32 index_of_record(const StackWalk *walk, u64 record)
{
    const Arch *arch = walk->arch;
    const Words chain = walk->sample->chain;
    u32 index = kernel_chain_user_start(walk->sample);
    u64 at, link;
    if (!index++ || !sample_register(&walk->sample->user_registers,
                                     arch->sampled_as[walk_chain_register(arch)], &at))
        return 0;
    index += arch->link_in_chain == LINK_ADDED_TO_CHAIN;
    const u32 replaced = arch->link_in_chain == LINK_REPLACES_FIRST_CALLER ? index : 0;
    for (; index < chain.count && at != record; index++)
        if (!walk_read_link(walk, at, &at, &link) ||
            (index != replaced && (link ^ words_at(chain, index)) & arch->code_address_mask))
            return 0;
    return index < chain.count && index != replaced ? index : 0;
}

/* Go keeps some frame records below the stack pointer, outside the copy. But a stack switch is in
 * the chain only once, and the next entry is its caller. */
static u32 index_after_switch(const StackWalk *walk, u64 address)
{
    const Words chain = walk->sample->chain;
    const u32 start = kernel_chain_user_start(walk->sample);
    for (u32 index = start + 1; start && index + 1 < chain.count; index++)
        if (words_at(chain, index) == address)
            return index + 1;
    return 0;
}

static u32 index_of_caller(const StackWalk *walk, const Step *step)
{
    if (step->kind == STEP_GO_SWITCH || step->kind == STEP_GO_CALLBACK)
        return index_of_record(walk, walk->callee_fp) ?: index_after_switch(walk, walk->ip);
    if (walk->arch->chain == CHAIN_OF_STACKS)
        return walk->stack->cut == CUT_BY_COPY_SIZE &&
                       (step->has_frame_record || step->kind == STEP_BY_FRAME_POINTER)
                   ? index_of_record(walk, walk->callee_sp)
                   : 0;
    const bool has_fp_in_use =
        step->kind == STEP_BY_ROW
            ? walk_was_at_record(walk, step) || step->is_frameless_go
            : step->kind == STEP_BY_FRAME_POINTER && walk->stack->cut == CUT_BY_COPY_SIZE;
    return has_fp_in_use ? index_of_record(walk, walk->callee_fp) : 0;
}

/* A function that was interrupted may not have made its frame record yet. */
static bool is_from_interrupted(const StackWalk *walk, const Step *step)
{
    return step->has_frame_record &&
           walk->stack->frames[walk->stack->depth - 1].kind == FRAME_EXACT;
}

/* `index` is the position in the chain of the caller of the frame that `step` is from. */
static bool follow(const StackWalk *walk, const Step *step, Words chain, u32 index)
{
    const bool is_from_callback = step->kind == STEP_GO_CALLBACK;
    for (u32 i = index; i < chain.count; i += 1 + step->extra_records) {
        const u64 address = words_at(chain, i) & walk->arch->code_address_mask;
        if (!address && walk->arch->always_has_back_chain) {
            walk->stack->cut = CUT_NONE; /* _start clears the link register and jumps */
            return false;
        }
        Frame frame;
        const bool was_interrupted = step->row && step->row->is_signal_frame;
        if (!walk_frame_at(walk, address, was_interrupted ? FRAME_EXACT : FRAME_UNWOUND, &frame))
            return false;
        const Step *next = walk_step_of(walk, frame);
        if (next->follows_no_call || !go_accept_record(walk, step, frame, address) ||
            (i > index && is_from_interrupted(walk, step) &&
             walk_verdict_on(walk, frame) < CALL_BY_POINTER))
            return false;
        frame.kind = step_has_exact_address(next) ? FRAME_EXACT : frame.kind;
        stack_push(walk->stack, frame, address);
        step = next;
        if (step_is_root(step)) {
            walk->stack->cut = CUT_NONE;
            return false;
        }
        if (is_from_callback && step->kind == STEP_GO_SWITCH)
            return true;
        if (!step->has_frame_record && !step->is_frameless_go &&
            step->kind != STEP_BY_FRAME_POINTER)
            return false;
    }
    return false;
}

static Words chain_from_process(const StackWalk *walk)
{
    CgoSample sample = {
        .tid = walk->sample->tid, .time = walk->sample->time, .fp = walk->callee_fp};
    return walk->cgo_calls && walk->arch->go_g &&
                   state_register(&walk->state, walk->arch->go_g, &sample.g)
               ? cgo_calls_chain(walk->cgo_calls, &sample)
               : (Words){0};
}

bool kernel_chain_follow(const StackWalk *walk, const Step *step)
{
    const u32 index = index_of_caller(walk, step);
    if (index)
        return follow(walk, step, walk->sample->chain, index);
    return step->calls_c && follow(walk, step, chain_from_process(walk), 0);
}
