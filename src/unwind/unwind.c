#include "unwind/unwind.h"

#include "unwind/chains/kernel_chain.h"
#include "unwind/go/go_stacks.h"

/* A frame pointer that is further above the stack pointer than this is assumed not to be one. */
enum { LARGEST_LIKELY_FRAME = 1 << 20 };

/* A JIT function may have made no frame record. A link register that points into other code is then
 * its return address, since after any call of its own it would point back into the function. */
static bool returns_by_link_register(StackWalk *walk)
{
    const Arch *arch = walk->arch;
    u64 link, record, saved = 0;
    if (arch->call_pushes || !walk->is_innermost ||
        !state_register(&walk->state, arch->return_register, &link))
        return false;
    if (state_register(&walk->state, walk_chain_register(arch), &record))
        walk_read_link(walk, record, &record, &saved);
    Frame own, other;
    if (saved == link || !walk_frame_at(walk, walk->ip, FRAME_EXACT, &own) ||
        !walk_frame_at(walk, link & arch->code_address_mask, FRAME_EXACT, &other) ||
        other.binary == own.binary)
        return false;
    walk->ip = link;
    walk->state.known &= ~BIT(arch->sp); /* the function may still have moved it */
    return true;
}

static Outcome take_step(StackWalk *walk, const Step *step)
{
    switch (step->kind) {
    case STEP_BY_ROW:
        return walk_by_row(walk, step->row);
    case STEP_NONE:
    case STEP_FIBER_START:
        return CALLER_NONE;
    case STEP_FROM_STUB:
        return walk_from_stub(walk, step->dropped);
    case STEP_FROM_CLONE:
        if (!walk->state.values[walk->arch->syscall_result])
            return CALLER_NONE;
        return step->row ? walk_by_row(walk, step->row) : walk_from_stub(walk, 0);
    case STEP_FROM_SIGNAL:
        return walk_from_signal(walk, step->signal_registers);
    case STEP_BY_FRAME_POINTER:
        return returns_by_link_register(walk) ? CALLER_FOUND : walk_by_frame_pointer(walk);
    case STEP_GO_SWITCH:
    case STEP_GO_CALLBACK:
    case STEP_GO_LEAVE:
        return go_step_across(walk, step);
    default:
        return CALLER_LOST;
    }
}

/* A new stack is always aligned. Rules that miss a push lead to a misaligned slot. */
static bool may_be_at_entry(const StackWalk *walk)
{
    return walk->arch->word_size < sizeof(u64) ||
           walk->state.values[walk->arch->sp] % walk->arch->stack_alignment == 0;
}

static Outcome save_frame_and_step(StackWalk *walk, const Step *step)
{
    walk->callee_sp = walk->state.values[walk->arch->sp];
    walk->callee_fp = UINT64_MAX;
    walk->cfa = 0;
    state_register(&walk->state, walk->arch->fp, &walk->callee_fp);
    const Outcome outcome = take_step(walk, step);
    walk->has_fp_of_record = (step->kind == STEP_BY_FRAME_POINTER || step->is_doubtful) &&
                             walk->state.values[walk->arch->fp] != walk->callee_fp;
    walk->ip &= walk->arch->code_address_mask;
    return outcome == CALLER_FOUND && !walk->ip && !step->is_doubtful && may_be_at_entry(walk)
               ? CALLER_NONE
               : outcome;
}

static bool is_in_copy(const StackWalk *walk, u64 address)
{
    return address - walk->state.stack_start <= walk->state.stack.size;
}

/* powerpc saves the return address above the CFA. */
static u64 highest_slot_end(const StackWalk *walk)
{
    const Arch *arch = walk->arch;
    return walk->cfa + (arch->return_from_back_chain > arch->cfa_above_sp
                            ? arch->return_from_back_chain + arch->word_size
                            : 0);
}

static CutReason why_lost(const StackWalk *walk, const Step *step)
{
    const u64 copy_end = walk->state.stack_start + walk->state.stack.size;
    const u64 record_end =
        walk->arch->chain == CHAIN_OF_STACKS
            ? walk->cfa
            : walk->callee_fp + (u64)walk->arch->record_from_fp + 2 * (u64)walk->arch->word_size;
    if (walk->is_innermost && !is_in_copy(walk, walk->callee_sp) &&
        walk->callee_sp - copy_end > LARGEST_LIKELY_FRAME)
        return CUT_BY_BAD_STEP; /* a signal handler ran on an alternate stack */
    switch (step->kind) {
    case STEP_WITHOUT_FILE:
        return CUT_WITHOUT_FILE;
    case STEP_UNKNOWN:
        return CUT_WITHOUT_RULES;
    case STEP_BY_FRAME_POINTER:
        return record_end > copy_end && record_end - walk->callee_sp < LARGEST_LIKELY_FRAME
                   ? CUT_BY_COPY_SIZE
                   : CUT_WITHOUT_RULES;
    case STEP_BY_ROW:
        if (step->is_doubtful && walk->cfa - walk->callee_sp > LARGEST_LIKELY_FRAME)
            return CUT_WITHOUT_RULES;
        return highest_slot_end(walk) > copy_end || (step->row->is_signal_frame && !walk->cfa)
                   ? CUT_BY_COPY_SIZE
                   : CUT_BY_BAD_STEP;
    case STEP_GO_SWITCH:
    case STEP_GO_CALLBACK:
        return walk->state.stack.size ? CUT_BY_BAD_STEP : CUT_BY_COPY_SIZE;
    default:
        return CUT_BY_COPY_SIZE;
    }
}

/* By the ABI, a thread's first function clears the frame pointer. Fibers do the same. */
static bool began_its_stack(const StackWalk *walk, const Step *step)
{
    return step->never_returns && !walk->is_innermost && !walk->callee_fp &&
           walk->arch->chain == CHAIN_OF_RECORDS && !walk->arch->record_from_fp;
}

/* Returns true if the walk can continue in the stack copy after all. */
static bool go_beyond_copy(StackWalk *walk, const Step *step)
{
    Stack *stack = walk->stack;
    stack->cut = began_its_stack(walk, step) ? CUT_NONE : why_lost(walk, step);
    const bool has_crossed_c = stack->cut && kernel_chain_follow(walk, step);
    if (!stack->cut || step->kind != STEP_GO_CALLBACK || !go_return_from_c(walk, step))
        return false;
    if (!has_crossed_c)
        stack_push(stack, frame_of_gap(PERF_RECORD_MISC_USER), 0);
    stack->cut = CUT_NONE;
    return true;
}

/* On powerpc the caller's frame has room for the return address, and the C library calls the vdso
 * without making one of its own. */
static bool may_have_no_frame(const StackWalk *walk, Frame caller)
{
    return walk->is_innermost ||
           (walk->arch->always_has_back_chain &&
            !frame_equal(caller, walk->stack->frames[walk->stack->depth - 1]));
}

/* Returns the caller's step. A real caller is higher on the stack, is in executable memory, and
 * made a call. Otherwise the unwinding has gone wrong, and the result is NULL. */
static const Step *find_caller(const StackWalk *walk, const Step *step, Outcome outcome,
                               bool checks_calls, Frame *frame)
{
    const u64 sp = walk->state.values[walk->arch->sp];
    const bool is_interrupted = outcome == CALLER_INTERRUPTED;
    if (!walk_frame_at(walk, walk->ip, is_interrupted ? FRAME_EXACT : FRAME_UNWOUND, frame))
        return NULL;
    const bool is_further =
        sp > walk->callee_sp ||
        (is_interrupted ? !is_in_copy(walk, sp)
                        : sp == walk->callee_sp && may_have_no_frame(walk, *frame));
    if (!is_further)
        return NULL;
    const Step *next = walk_step_of(walk, *frame);
    if (G_UNLIKELY(next->follows_no_call) &&
        (next->is_no_caller || step->kind != STEP_BY_ROW || step->is_doubtful))
        return NULL;
    if (G_UNLIKELY(next->kind == STEP_FIBER_START) && !may_be_at_entry(walk))
        return NULL;
    /* A JIT function without a frame pointer leads to its caller's caller. */
    const bool needs_check = step->kind == STEP_BY_ROW
                                 ? checks_calls || step->is_doubtful
                                 : step->kind == STEP_BY_FRAME_POINTER && next->kind == STEP_BY_ROW;
    if (G_UNLIKELY(step_has_exact_address(next)))
        frame->kind = FRAME_EXACT;
    else if (needs_check && !is_interrupted && next->kind != STEP_NONE &&
             walk_verdict_on(walk, *frame) == CALL_RULED_OUT)
        return NULL;
    return next;
}

/* With `checks_calls`, each caller's code must be able to have called the frame before it. */
static void walk_stack(StackWalk *walk, bool checks_calls)
{
    Stack *stack = walk->stack;
    Frame frame = locator_frame(walk->locator, PERF_RECORD_MISC_USER, walk->ip, FRAME_EXACT);
    const Step *step = walk_step_of(walk, frame);
    while (stack_push(stack, frame, walk->ip), !stack_is_full(stack)) {
        const Outcome outcome = save_frame_and_step(walk, step);
        if (outcome == CALLER_NONE) {
            stack->top = step->kind == STEP_BY_ROW && step->row->is_outermost ? walk->callee_sp : 0;
            return;
        }
        if (outcome == CALLER_LOST && !go_beyond_copy(walk, step))
            return;
        const Step *next = find_caller(walk, step, outcome, checks_calls, &frame);
        if (!next) {
            const bool lacks_rules = step->kind == STEP_BY_FRAME_POINTER || step->is_doubtful;
            stack->cut = began_its_stack(walk, step) ? CUT_NONE
                         : lacks_rules               ? CUT_WITHOUT_RULES
                                                     : CUT_BY_BAD_STEP;
            return;
        }
        walk->is_innermost = outcome == CALLER_INTERRUPTED;
        walk->last->pointers[stack->depth % KEPT_POINTERS] = walk->state.values[walk->arch->sp];
        step = next;
    }
}

static bool load_registers(StackWalk *walk)
{
    const Arch *arch = walk->arch;
    const SampleRegisters *registers = &walk->sample->user_registers;
    MachineState *state = &walk->state;
    for (unsigned number = 0; number < arch->register_count; number++) {
        u64 value = 0;
        bool is_known = sample_register(registers, arch->sampled_as[number], &value);
        state_set(state, number, narrow(value, 8 * arch->word_size, false), is_known);
    }
    state->stack = state->known & BIT(arch->sp) ? walk->sample->stack : (Bytes){0};
    state->stack_start = state->values[arch->sp];
    state->word_size = arch->word_size;
    state->swap = registers->values.swap;
    return sample_register(registers, arch->sampled_ip, &walk->ip);
}

/* The PEBS and IBS drivers overwrite the sampled ip register with the precise address. The other
 * registers, the stack and the start of the kernel's chain are mostly still the interrupt's. */
static void walk_precise_sample(const StackWalk *start)
{
    Stack *stack = start->stack;
    const Stack before = *stack;
    const u32 index = kernel_chain_user_start(start->sample);
    StackWalk walk = *start;
    walk.ip = index ? words_at(start->sample->chain, index) : start->ip;
    const bool has_choice = walk.ip != start->ip;
    walk_stack(&walk, has_choice || !index);
    if (has_choice && stack->cut == CUT_BY_BAD_STEP && stack->depth == before.depth + 1) {
        /* Since Linux 6.15, PEBS may give the other registers too. */
        *stack = before;
        walk = *start;
        walk_stack(&walk, true);
    }
}

/* Each step would wait for memory. But a thread's outer frames seldom move between samples. */
ALWAYS_INLINE void prefetch_frames(const StackWalk *walk)
{
    const Bytes stack = walk->state.stack;
    for (size_t i = 0; i < KEPT_POINTERS; i++) {
        const u64 offset = walk->last->pointers[i] - walk->state.stack_start - sizeof(u64);
        if (offset < stack.size) {
            __builtin_prefetch(stack.data + offset);
            __builtin_prefetch(stack.data + offset - MIN(offset, 6 * sizeof(u64)));
        }
    }
}

void unwind_sample(StackWalk *walk, const Attr *attr)
{
    walk->is_innermost = true;
    if (!load_registers(walk))
        return;
    prefetch_frames(walk);
    if (attr->flags & ATTR_PRECISE && walk->ip == walk->sample->ip)
        walk_precise_sample(walk);
    else
        walk_stack(walk, false);
}
