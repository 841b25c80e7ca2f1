#include "unwind/chains/link_entries.h"

static void move_frames(Stack *stack, u32 to, u32 from)
{
    const u32 count = MIN(stack->depth - from, stack->limit - to);
    memmove(stack->frames + to, stack->frames + from, count * sizeof *stack->frames);
    if (stack->addresses)
        memmove(stack->addresses + to, stack->addresses + from, count * sizeof(u64));
    stack->depth = to + count;
}

static void drop(Stack *stack, u32 index)
{
    move_frames(stack, index, index + 1);
}

/* powerpc has 0 for an entry that it knows to be no caller, and at a chain's end. */
static void drop_zeros(Stack *stack, u32 index)
{
    while (index < stack->depth && frame_is_gap(stack->frames[index]))
        drop(stack, index);
}

static void make_gap(Stack *stack, u32 index)
{
    stack->frames[index] = frame_of_gap(PERF_RECORD_MISC_USER);
    if (stack->addresses)
        stack->addresses[index] = 0;
}

/* A frame without a mapping does not show whether it is a return address. */
static bool has_entry(const Stack *stack, u32 index)
{
    return index < stack->depth &&
           (stack->frames[index].kind == FRAME_RETURN || !stack->frames[index].binary);
}

/* The entry after the link register is what the caller's frame holds, which is this function's
 * return address if it has made a frame and saved that. True if it leaves a gap. */
static bool resolve_added(const Arch *arch, const Step *step, bool is_stale, Stack *stack, u32 link)
{
    const bool has_saved = has_entry(stack, link + 1);
    if (!step) {
        if (is_stale || (has_saved && frame_equal(stack->frames[link], stack->frames[link + 1])))
            drop(stack, link);
    } else if (step->has_frame_record) {
        drop(stack, link);
    } else {
        if (has_saved && step->row && cfi_row_has_frame(step->row, arch))
            drop(stack, link + 1);
        if (is_stale)
            make_gap(stack, link);
        return is_stale;
    }
    return false;
}

/* The link register stands in place of the return address in the first frame record. If the
 * function has made no record, that is its caller's. */
static void resolve_replacing(const Step *step, bool is_stale, Stack *stack, u32 link)
{
    if (is_stale) {
        make_gap(stack, link);
    } else if (step && !step->has_frame_record && has_entry(stack, link + 1)) {
        move_frames(stack, link + 2, link + 1);
        make_gap(stack, link + 1);
    }
}

/* A call leaves an address in the function that made it. Symbols may not have been asked for. */
static bool is_from_own_call(RuleCache *rules, Frame own, Frame link)
{
    const FileRange function =
        binary_function_range(catalog_binary(rules->catalog, own.binary), own.offset);
    if (function.end)
        return link.binary == own.binary && file_range_has(function, frame_code_offset(link));
    return call_relation(rule_cache_call_check(rules), NULL, own, link) == RELATION_SAME_FUNCTION;
}

/* Returns 1 if it leaves a gap at `link` that might be taken for one of powerpc's zeros. */
static u32 resolve(RuleCache *rules, const Arch *arch, Stack *stack, u32 link)
{
    const Frame own = stack->frames[link - 1];
    const Step *step =
        own.cpu_mode == PERF_RECORD_MISC_USER ? rule_cache_step(rules, arch, own) : NULL;
    if (step && step->kind != STEP_BY_ROW && step->kind != STEP_FROM_STUB)
        step = NULL;
    const bool is_redundant =
        step && step->has_frame_record && arch->link_in_chain == LINK_ADDED_TO_CHAIN;
    const bool is_stale = !is_redundant && !(step && step->link_is_live) &&
                          is_from_own_call(rules, own, stack->frames[link]);
    if (arch->link_in_chain == LINK_ADDED_TO_CHAIN)
        return resolve_added(arch, step, is_stale, stack, link);
    if (own.cpu_mode == PERF_RECORD_MISC_USER)
        resolve_replacing(step, is_stale, stack, link);
    return 0;
}

void link_entries_resolve(RuleCache *rules, const Arch *arch, bool is_unwound, Stack *stack)
{
    for (u32 i = 1; i < stack->depth; i++) {
        const Frame before = stack->frames[i - 1];
        if (is_unwound && before.cpu_mode == PERF_RECORD_MISC_USER)
            break;
        if (before.kind == FRAME_EXACT && before.binary && has_entry(stack, i) &&
            !frame_is_gap(stack->frames[i]))
            i += resolve(rules, arch, stack, i);
        if (arch->link_in_chain == LINK_ADDED_TO_CHAIN)
            drop_zeros(stack, i);
    }
}
