#include "unwind/precise_leaf.h"

/* The skid is never long enough for more calls than this. */
enum { MOST_CALLS_IN_SKID = 3 };

/* Replaces the first `dropped` frames with `count` frames, which the caller fills in. */
static void replace_innermost(Stack *stack, u32 dropped, u32 count)
{
    const u32 kept = MIN(stack->depth - dropped, stack->limit - count);
    memmove(stack->frames + count, stack->frames + dropped, kept * sizeof *stack->frames);
    if (stack->addresses)
        memmove(stack->addresses + count, stack->addresses + dropped, kept * sizeof(u64));
    stack->depth = count + kept;
}

static void set_frame(Stack *stack, u32 index, Frame frame, u64 address)
{
    stack->frames[index] = frame;
    if (stack->addresses)
        stack->addresses[index] = address;
}

void precise_leaf_place(StackReader *reader, Frame own, u64 address, Stack *stack)
{
    if (memcmp(stack->frames, &own, sizeof own) == 0)
        return;
    /* The thread may have entered the kernel before the interrupt came. */
    u32 first = 0;
    while (first < stack->depth && stack->frames[first].cpu_mode != own.cpu_mode &&
           own.cpu_mode == PERF_RECORD_MISC_USER)
        first++;
    CallCheck *check = rule_cache_call_check(reader->rules);
    const u32 end = MIN(stack->depth, first + MOST_CALLS_IN_SKID);
    for (Relation wanted = RELATION_SAME_FUNCTION; wanted <= RELATION_CALLER; wanted++) {
        for (u32 i = first; i < end; i++) {
            if (call_relation(check, reader->arch[0], own, stack->frames[i]) == wanted) {
                replace_innermost(stack, i + (wanted == RELATION_SAME_FUNCTION), 1);
                set_frame(stack, 0, own, address);
                return;
            }
        }
    }
    /* The interrupted function may be the caller, or may only have run next, so leave a gap. */
    const bool has_interrupted = first < end && stack->frames[first].cpu_mode == own.cpu_mode;
    const bool has_gap = first + has_interrupted < stack->depth && stack->limit > 1;
    replace_innermost(stack, first + has_interrupted, 1 + has_gap);
    set_frame(stack, 0, own, address);
    if (has_gap)
        set_frame(stack, 1, frame_of_gap(own.cpu_mode), 0);
}
