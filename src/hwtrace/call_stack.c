#include "hwtrace/call_stack.h"

enum { DEEPEST_STACK = G_MAXUINT16, MOST_SEARCHED = 1024 };
/* A retpoline calls a few bytes ahead, replaces the return address, and returns. */
enum { LONGEST_RETPOLINE = 32 };

static void reserve(CallStack *stack, u32 depth)
{
    if (depth <= stack->capacity)
        return;
    stack->capacity = MIN(2 * depth, DEEPEST_STACK);
    stack->calls = g_renew(TracedCall, stack->calls, stack->capacity);
}

void call_stack_copy(CallStack *to, const CallStack *from)
{
    reserve(to, from->depth);
    if (from->depth)
        memcpy(to->calls, from->calls, from->depth * sizeof(TracedCall));
    to->depth = from->depth;
    to->is_cut = from->is_cut;
}

void call_stack_clear(CallStack *stack)
{
    g_free(stack->calls);
    *stack = (CallStack){0};
}

/* Closes the innermost call that returns to an address from `first` to `last`, and those in it. */
static bool close_call(CallStack *stack, u64 first, u64 last)
{
    for (u32 i = stack->depth; stack->calls && i-- && stack->depth - i <= MOST_SEARCHED;) {
        const TracedCall *call = &stack->calls[i];
        /* The kernel restarts a system call by going back to its instruction. */
        const u64 restart = call->return_address - (call->flags & IP_SYSTEM ? call->size : 0);
        if (restart <= last && call->return_address >= first) {
            stack->depth = i;
            return true;
        }
    }
    return false;
}

static bool is_plain(const TracedCall *call)
{
    return !(call->flags & (IP_SYSTEM | IP_ASYNC | IP_INTERRUPT | IP_TRACE_END));
}

static void return_to_no_caller(CallStack *stack, const FlowRange *range)
{
    const TracedCall *top = stack->depth ? &stack->calls[stack->depth - 1] : NULL;
    if (top && is_plain(top) && range_source(range) - top->return_address < LONGEST_RETPOLINE) {
        stack->depth--;
        return;
    }
    /* The code has changed stacks, so those calls are not its callers. Or a signal handler has
     * returned, which leaves no plain call open. */
    while (stack->depth && is_plain(&stack->calls[stack->depth - 1]))
        stack->depth--;
    /* A new thread, or a new program, starts by returning from the kernel. */
    stack->is_cut |= !stack->depth && range_source(range) < BIT(63);
}

/* Unless it is a signal handler, it was called by code that an address filter hid. A return address
 * of 0 stands for those callers. */
static void enter_from_untraced_code(CallStack *stack)
{
    const TracedCall *top = stack->depth ? &stack->calls[stack->depth - 1] : NULL;
    if (!top || !top->return_address || top->flags & (IP_SYSTEM | IP_ASYNC) ||
        stack->depth == DEEPEST_STACK)
        return;
    reserve(stack, stack->depth + 1);
    stack->calls[stack->depth++] = (TracedCall){.flags = IP_TRACE_END};
}

void call_stack_follow_unusual(CallStack *stack, const FlowRange *range)
{
    if (range->flags & RANGE_IS_GAP || (range_opens_call(range) && stack->depth == DEEPEST_STACK)) {
        call_stack_forget(stack);
    } else if (range_opens_call(range)) {
        reserve(stack, stack->depth + 1);
        call_stack_follow(stack, range);
    } else if (range->flags & RANGE_UNWINDS) {
        close_call(stack, range[1].start + 1, range[1].target);
    } else if (range_closes_call(range) && !close_call(stack, range->target, range->target)) {
        if (range->flags & IP_TRACE_BEGIN)
            enter_from_untraced_code(stack);
        else
            return_to_no_caller(stack, range);
    }
}

u32 call_stack_write_chain(const CallStack *stack, u64 ip, u64 kernel_start, u32 most_frames,
                           u64 *chain)
{
    u64 *next = chain, context = 0;
    for (u32 frames = 0; frames < MIN(most_frames, stack->depth + 1); frames++) {
        const TracedCall *call = frames ? &stack->calls[stack->depth - frames] : NULL;
        const u64 address = call ? call->return_address : ip;
        const u64 own = address >= kernel_start ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
        /* After a marker, an address is exact. That of an interrupted instruction must be. */
        if (own != context || (call && call->flags & IP_ASYNC))
            *next++ = context = own;
        *next++ = address;
    }
    return (u32)(next - chain);
}
