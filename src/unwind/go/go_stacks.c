#include "unwind/go/go_stacks.h"

/* Whether the function has not switched stacks yet, or need not. Its frame size is then valid. */
static bool has_not_switched(StackWalk *walk, const Step *step)
{
    Frame caller;
    if (walk_by_row(walk, step->row) != CALLER_FOUND ||
        !walk_frame_at(walk, walk->ip, FRAME_UNWOUND, &caller))
        return false;
    const CallVerdict verdict = walk_verdict_on(walk, caller);
    if (walk_was_at_record(walk, step))
        return verdict >= CALL_BY_POINTER;
    return verdict == CALL_PROVEN && (walk->is_innermost || !step->has_frame_record);
}

/* A function that was already on the system stack has only realigned it, so its frame record is in
 * the copy. */
static bool follows_record(StackWalk *walk, const Step *step)
{
    Frame caller;
    return walk_by_frame_pointer(walk) == CALLER_FOUND &&
           walk_frame_at(walk, walk->ip, FRAME_UNWOUND, &caller) &&
           go_accept_record(walk, step, caller, walk->ip);
}

Outcome go_step_across(StackWalk *walk, const Step *step)
{
    const StackWalk before = *walk;
    if (has_not_switched(walk, step))
        return CALLER_FOUND;
    *walk = before;
    if (step->kind == STEP_GO_LEAVE)
        return CALLER_NONE;
    if (follows_record(walk, step))
        return CALLER_FOUND;
    *walk = before;
    return CALLER_LOST;
}

bool go_accept_record(const StackWalk *walk, const Step *step, Frame caller, u64 address)
{
    Stack *stack = walk->stack;
    if (stack_is_full(stack))
        return false;
    const Frame *callee = &stack->frames[stack->depth - 1];
    if (step->is_frameless_go) {
        Frame skipped = caller;
        skipped.offset = call_skipped_in_go(rule_cache_call_check(walk->rules), walk->arch, caller,
                                            *callee, stack->depth > 1 ? callee[-1] : (Frame){0});
        if (skipped.offset)
            stack_push(stack, skipped, address + skipped.offset - caller.offset);
        return skipped.offset;
    }
    if (step->kind != STEP_GO_SWITCH && step->kind != STEP_GO_CALLBACK)
        return true;
    /* The record may not have been made yet, or be stale, as a goroutine's stack can move. */
    return step->has_frame_record &&
           walk_verdict_on(walk, caller) >=
               (callee->kind == FRAME_EXACT ? CALL_PROVEN : CALL_BY_POINTER);
}

/* The runtime makes a callback appear to be called by systemstack_switch, not by asmcgocall. */
bool go_return_from_c(StackWalk *walk, const Step *callback)
{
    Frame switch_frame;
    if (walk_by_row(walk, callback->row) != CALLER_FOUND ||
        !walk_frame_at(walk, walk->ip, FRAME_EXACT, &switch_frame))
        return false;
    const Step *step = walk_step_of(walk, switch_frame);
    return step->is_systemstack_switch && walk_by_row(walk, step->row) == CALLER_FOUND;
}
