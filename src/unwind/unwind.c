#include "unwind/unwind.h"

#include "unwind/expression.h"
#include "unwind/kernel_chain.h"

/* A frame pointer that is further up than this is taken for some other number. */
enum { LARGEST_LIKELY_FRAME = 1 << 20 };

typedef enum { CALLER_FOUND, CALLER_INTERRUPTED, CALLER_NONE, CALLER_LOST } Outcome;

typedef struct {
    const Arch *arch;
    MachineState state;
    u64 ip;
    bool is_innermost; /* or interrupted by a signal: any register may be live */
    bool has_fp_of_record;
    /* The frame that the last step started from. */
    u64 callee_sp, callee_fp;
    u64 cfa; /* 0 unless a rule gave it */
} Walk;

static inline bool load_word(const Walk *walk, u64 address, u64 *value)
{
    return state_load(&walk->state, address, walk->state.word_size, value);
}

static inline bool apply_rule(const Walk *walk, const CfiRule *rule, u64 cfa, u64 *value)
{
    const MachineState *state = &walk->state;
    switch (rule->kind) {
    case CFI_AT_CFA: {
        u64 address = cfa + (u64)rule->offset;
        /* In an epilogue the rule still names a slot that has been popped. */
        if (G_UNLIKELY(address < state->stack_start))
            return state_register(state, rule->target, value) &&
                   rule->target != walk->arch->return_register;
        return load_word(walk, address, value);
    }
    case CFI_REGISTER_PLUS:
        if (!state_register(state, rule->base, value))
            return false;
        *value += (u64)rule->offset;
        return true;
    case CFI_AT_EXPRESSION:
        return expression_evaluate(rule, state, cfa, value) && load_word(walk, *value, value);
    default:
        return expression_evaluate(rule, state, cfa, value);
    }
}

/*
 * On arm64 a frame pointer does not tell where the caller's stack pointer was. But if the caller
 * saved a frame record too, the frame pointer points at that, and the rule says how far the CFA is
 * from it.
 */
static bool cfa_from_frame_record(const Walk *walk, const CfiRow *row, u64 *cfa)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        if (rule->target == walk->arch->fp && rule->kind == CFI_AT_CFA &&
            state_register(&walk->state, rule->target, cfa)) {
            *cfa -= (u64)rule->offset;
            return !walk->arch->call_pushes;
        }
    }
    return false;
}

static Outcome step_by_row(Walk *walk, const CfiRow *row)
{
    MachineState *state = &walk->state;
    u64 cfa;
    if (row->is_outermost)
        return CALLER_NONE;
    if (!apply_rule(walk, &row->cfa, 0, &cfa) && !cfa_from_frame_record(walk, row, &cfa))
        return CALLER_LOST;
    walk->cfa = cfa;

    /* Every rule speaks of this frame's registers, so none is changed until all have been read. */
    u64 values[CFI_MOST_REGISTERS], found = 0, restored = 0;
    for (unsigned i = 0; i < row->rule_count; i++) {
        values[i] = 0;
        found |= (u64)apply_rule(walk, &row->rules[i], cfa, &values[i]) << i;
    }
    state_set(state, walk->arch->sp, cfa, true);
    for (unsigned i = 0; i < row->rule_count; i++) {
        state_set(state, row->rules[i].target, values[i], found >> i & 1);
        restored |= BIT(row->rules[i].target);
    }
    /* Only a function that has made no call can still have its return address in the register. */
    bool may_be_live = walk->is_innermost && !walk->arch->call_pushes;
    if ((!(restored & BIT(row->return_register)) && !may_be_live) ||
        !state_register(state, row->return_register, &walk->ip))
        return CALLER_LOST;
    return row->is_signal_frame ? CALLER_INTERRUPTED : CALLER_FOUND;
}

static Outcome step_from_stub(Walk *walk, u32 dropped)
{
    const Arch *arch = walk->arch;
    MachineState *state = &walk->state;
    if (!arch->call_pushes)
        return state_register(state, arch->return_register, &walk->ip) ? CALLER_FOUND : CALLER_LOST;
    state->values[arch->sp] += dropped;
    bool is_found = load_word(walk, state->values[arch->sp], &walk->ip);
    state->values[arch->sp] += arch->word_size;
    return is_found ? CALLER_FOUND : CALLER_LOST;
}

static Outcome step_from_signal(Walk *walk)
{
    const Arch *arch = walk->arch;
    u64 saved, value = 0;
    if (!state_register(&walk->state, arch->sp, &saved))
        return CALLER_LOST;
    saved += arch->sigreturn_registers;
    for (unsigned number = 0; number < arch->register_count; number++, saved += arch->word_size) {
        bool is_known = load_word(walk, saved, &value);
        state_set(&walk->state, number, value, is_known);
    }
    return load_word(walk, saved, &walk->ip) ? CALLER_INTERRUPTED : CALLER_LOST;
}

static Outcome step_by_frame_pointer(Walk *walk)
{
    const Arch *arch = walk->arch;
    MachineState *state = &walk->state;
    u64 record, caller_record;
    /* The ABI ends a chain of frame records so. A register that was just 0 is no such sign. */
    if (walk->has_fp_of_record && !state->values[arch->fp])
        return CALLER_NONE;
    if (!state_register(state, arch->fp, &record) || record % arch->word_size ||
        record < state->values[arch->sp] || !load_word(walk, record, &caller_record) ||
        !load_word(walk, record + arch->word_size, &walk->ip) || !walk->ip)
        return CALLER_LOST;
    state->known = 0; /* nothing says where the other registers were saved */
    state_set(state, arch->fp, caller_record, true);
    state_set(state, arch->sp, record + 2 * (u64)arch->word_size, arch->call_pushes);
    return CALLER_FOUND;
}

/*
 * A function without rules, as in Linux's arm64 vdso, may have made no frame record. A link
 * register that points into other code is then its return address, since after any call that it
 * made it would point back at the function itself.
 */
static bool returns_by_link_register(Walk *walk, Locator *locator)
{
    const Arch *arch = walk->arch;
    u64 link, record, saved = 0;
    if (arch->call_pushes || !walk->is_innermost ||
        !state_register(&walk->state, arch->return_register, &link))
        return false;
    if (state_register(&walk->state, arch->fp, &record))
        load_word(walk, record + arch->word_size, &saved);
    const Mapping *own = locator_mapping(locator, PERF_RECORD_MISC_USER, walk->ip);
    const Mapping *other =
        locator_mapping(locator, PERF_RECORD_MISC_USER, link & arch->code_address_mask);
    if (saved == link || !own || !other || !other->is_executable || other->binary == own->binary)
        return false;
    walk->ip = link;
    walk->state.known &= ~BIT(arch->sp); /* it may have made room on the stack all the same */
    return true;
}

static Outcome take_step(Walk *walk, const Step *step, Locator *locator)
{
    switch (step->kind) {
    case STEP_BY_ROW:
        return step_by_row(walk, step->row);
    case STEP_NONE:
        return CALLER_NONE;
    case STEP_FROM_STUB:
        return step_from_stub(walk, step->dropped);
    case STEP_FROM_CLONE:
        return walk->state.values[0] ? step_from_stub(walk, 0) : CALLER_NONE;
    case STEP_FROM_SIGNAL:
        return step_from_signal(walk);
    case STEP_BY_FRAME_POINTER:
        return returns_by_link_register(walk, locator) ? CALLER_FOUND : step_by_frame_pointer(walk);
    default:
        return CALLER_LOST;
    }
}

static bool start_walk(Walk *walk, const Arch *arch, const Sample *sample)
{
    const SampleRegisters *registers = &sample->user_registers;
    MachineState *state = &walk->state;
    *walk = (Walk){.arch = arch, .is_innermost = true};
    for (unsigned number = 0; number < arch->register_count; number++) {
        u64 value = 0;
        bool is_known = sample_register(registers, arch->sampled_as[number], &value);
        state_set(state, number, narrow(value, 8 * arch->word_size, false), is_known);
    }
    state->stack = state->known & BIT(arch->sp) ? sample->stack : (Bytes){0};
    state->stack_start = state->values[arch->sp];
    state->word_size = arch->word_size;
    state->swap = registers->values.swap;
    return sample_register(registers, arch->sampled_ip, &walk->ip);
}

static Cut why_lost(const Walk *walk, const Step *step)
{
    const u64 copy_end = walk->state.stack_start + walk->state.stack.size;
    const u64 record_end = walk->callee_fp + 2 * (u64)walk->arch->word_size;
    switch (step->kind) {
    case STEP_BLIND:
        return CUT_WITHOUT_FILE;
    case STEP_UNKNOWN:
        return CUT_WITHOUT_RULES;
    case STEP_BY_FRAME_POINTER:
        return record_end > copy_end && record_end - walk->callee_sp < LARGEST_LIKELY_FRAME
                   ? CUT_BY_COPY_SIZE
                   : CUT_WITHOUT_RULES;
    case STEP_BY_ROW:
        return walk->cfa > copy_end || (step->row->is_signal_frame && !walk->cfa) ? CUT_BY_COPY_SIZE
                                                                                  : CUT_ASTRAY;
    default:
        return CUT_BY_COPY_SIZE;
    }
}

static Outcome take_noted_step(Walk *walk, const Step *step, Locator *locator)
{
    walk->callee_sp = walk->state.values[walk->arch->sp];
    walk->callee_fp = walk->cfa = 0;
    state_register(&walk->state, walk->arch->fp, &walk->callee_fp);
    const Outcome outcome = take_step(walk, step, locator);
    walk->has_fp_of_record = step->kind == STEP_BY_FRAME_POINTER &&
                             walk->state.values[walk->arch->fp] != walk->callee_fp;
    walk->ip &= walk->arch->code_address_mask;
    return outcome == CALLER_FOUND && !walk->ip ? CALLER_NONE : outcome;
}

void unwind_sample(const Arch *arch, const Sample *sample, RuleCache *rules, Locator *locator,
                   Stack *stack)
{
    Walk walk;
    if (!start_walk(&walk, arch, sample))
        return;
    Frame frame = locator_frame(locator, PERF_RECORD_MISC_USER, walk.ip, FRAME_EXACT);
    while (stack_push(stack, frame, walk.ip), !stack_is_full(stack)) {
        const Step *step = rule_cache_step(rules, arch, frame);
        const Outcome outcome = take_noted_step(&walk, step, locator);
        if (outcome == CALLER_NONE) {
            stack->top = step->kind == STEP_BY_ROW && step->row->is_outermost ? walk.callee_sp : 0;
            return;
        }
        if (outcome == CALLER_LOST) {
            stack->cut = why_lost(&walk, step);
            const Meeting meeting = {step, walk.callee_fp, walk.cfa};
            if (stack->cut == CUT_BY_COPY_SIZE && walk.callee_fp >= walk.callee_sp)
                kernel_chain_follow(arch, sample, meeting, rules, locator, stack);
            return;
        }

        /* A caller's frame is higher up, and its code is code. Anything else is a misreading. */
        FrameKind kind = outcome == CALLER_INTERRUPTED ? FRAME_EXACT : FRAME_UNWOUND;
        const Mapping *mapping =
            locator_mapping(locator, PERF_RECORD_MISC_USER, walk.ip - (kind != FRAME_EXACT));
        u64 sp = walk.state.values[arch->sp];
        bool has_risen = sp > walk.callee_sp ||
                         (sp == walk.callee_sp && walk.is_innermost && outcome == CALLER_FOUND);
        frame = frame_in(mapping, PERF_RECORD_MISC_USER, walk.ip, kind);
        if (!mapping || !mapping->is_executable || !has_risen) {
            /* A handler on a stack of its own: where it struck is known, though no more. */
            if (outcome == CALLER_INTERRUPTED && mapping)
                stack_push(stack, frame, walk.ip);
            stack->cut = step->kind == STEP_BY_FRAME_POINTER ? CUT_WITHOUT_RULES : CUT_ASTRAY;
            return;
        }
        walk.is_innermost = kind == FRAME_EXACT;
    }
}
