#include "unwind/walk.h"

#include "unwind/expression.h"

static inline bool load_word(const StackWalk *walk, u64 address, u64 *value)
{
    return state_load(&walk->state, address, walk->state.word_size, value);
}

static inline bool apply_rule(const StackWalk *walk, const CfiRule *rule, u64 cfa, u64 *value)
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
    case CFI_CFA_PLUS:
        *value = cfa + (u64)rule->offset;
        return true;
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

/* On arm64, a step by frame pointer does not recover the caller's stack pointer. But if the caller
 * also saved a frame record, the frame pointer points at it, and the rule gives its offset from the
 * CFA. */
static bool cfa_from_frame_record(const StackWalk *walk, const CfiRow *row, u64 *cfa)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        if (rule->target == walk->arch->fp && rule->kind == CFI_AT_CFA &&
            state_register(&walk->state, rule->target, cfa)) {
            *cfa -= (u64)rule->offset;
            return !walk->arch->call_pushes && walk->arch->chain == CHAIN_OF_RECORDS &&
                   !walk->arch->record_from_fp;
        }
    }
    return false;
}

/* This and the next return a bit for each register that has a rule. */
static u64 apply_rules(StackWalk *walk, const CfiRow *row, u64 cfa)
{
    /* Every rule refers to this frame's registers, so read them all before changing any. */
    u64 values[CFI_MOST_REGISTERS], found = 0, restored = 0;
    for (unsigned i = 0; i < row->rule_count; i++) {
        values[i] = 0;
        found |= (u64)apply_rule(walk, &row->rules[i], cfa, &values[i]) << i;
    }
    state_set(&walk->state, walk->arch->sp, cfa - walk->arch->cfa_above_sp, true);
    for (unsigned i = 0; i < row->rule_count; i++) {
        state_set(&walk->state, row->rules[i].target, values[i], found >> i & 1);
        restored |= BIT(row->rules[i].target);
    }
    return restored;
}

/* The usual row only reads 64-bit words that are in the copy. Returns 0 for any other. */
static inline u64 restore_words(StackWalk *walk, const CfiRow *row, u64 cfa)
{
    MachineState *state = &walk->state;
    const Bytes stack = state->stack;
    const u64 from_start = cfa - state->stack_start;
    if (!row->only_restores || state->word_size != sizeof(u64) || state->swap ||
        stack.size < sizeof(u64))
        return 0;
    u64 restored = 0;
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        const u64 offset = from_start + (u64)rule->offset;
        if (offset > stack.size - sizeof(u64) || rule->target == walk->arch->sp)
            return 0;
        state->values[rule->target] = load_u64(stack.data + offset, false);
        restored |= BIT(rule->target);
    }
    state->values[walk->arch->sp] = cfa - walk->arch->cfa_above_sp;
    state->known |= restored | BIT(walk->arch->sp);
    return restored;
}

Outcome walk_by_row(StackWalk *walk, const CfiRow *row)
{
    MachineState *state = &walk->state;
    u64 cfa;
    if (row->is_outermost)
        return CALLER_NONE;
    if (!apply_rule(walk, &row->cfa, 0, &cfa) && !cfa_from_frame_record(walk, row, &cfa))
        return CALLER_LOST;
    walk->cfa = cfa;

    const u64 restored = restore_words(walk, row, cfa) ?: apply_rules(walk, row, cfa);
    /* Only a function that has made no call can still have its return address in the register. */
    bool may_be_live = walk->is_innermost && !walk->arch->call_pushes;
    if ((!(restored & BIT(row->return_register)) && !may_be_live) ||
        !state_register(state, row->return_register, &walk->ip))
        return CALLER_LOST;
    return row->is_signal_frame ? CALLER_INTERRUPTED : CALLER_FOUND;
}

Outcome walk_from_stub(StackWalk *walk, u32 dropped)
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

Outcome walk_from_signal(StackWalk *walk, u32 registers_offset)
{
    const Arch *arch = walk->arch;
    u64 saved, value = 0;
    if (!state_register(&walk->state, arch->sp, &saved))
        return CALLER_LOST;
    saved += registers_offset;
    for (unsigned number = 0; number < arch->register_count; number++) {
        const u64 slot = arch->sigreturn_slots[number];
        const bool is_known = load_word(walk, saved + slot * arch->word_size, &value);
        state_set(&walk->state, number, value, is_known);
    }
    return load_word(walk, saved + (u64)arch->sigreturn_ip_slot * arch->word_size, &walk->ip)
               ? CALLER_INTERRUPTED
               : CALLER_LOST;
}

bool walk_read_link(const StackWalk *walk, u64 pointer, u64 *caller_pointer, u64 *return_address)
{
    const Arch *arch = walk->arch;
    const u64 record = pointer + (u64)arch->record_from_fp;
    return pointer % arch->word_size == 0 && load_word(walk, record, caller_pointer) &&
           load_word(walk,
                     arch->chain == CHAIN_OF_STACKS ? *caller_pointer + arch->return_from_back_chain
                                                    : record + arch->word_size,
                     return_address);
}

/* By the ABI, a back chain ends with 0. But where it is optional, the word may be anything. */
static Outcome walk_by_back_chain(StackWalk *walk)
{
    const Arch *arch = walk->arch;
    MachineState *state = &walk->state;
    u64 sp = 0, caller_sp = UINT64_MAX;
    if (!state_register(state, arch->sp, &sp) || !walk_read_link(walk, sp, &caller_sp, &walk->ip)) {
        walk->cfa = (caller_sp == UINT64_MAX ? sp : caller_sp) + arch->return_from_back_chain +
                    arch->word_size;
        return !caller_sp && arch->always_has_back_chain && !walk->is_innermost ? CALLER_NONE
                                                                                : CALLER_LOST;
    }
    state->known = 0;
    state_set(state, arch->sp, caller_sp, true);
    return walk->ip || arch->always_has_back_chain ? CALLER_FOUND : CALLER_LOST;
}

Outcome walk_by_frame_pointer(StackWalk *walk)
{
    const Arch *arch = walk->arch;
    MachineState *state = &walk->state;
    u64 record, caller_record;
    if (arch->chain == CHAIN_OF_STACKS)
        return walk_by_back_chain(walk);
    /* By the ABI, a saved frame pointer of 0 ends the chain. A 0 in the register does not. */
    if (walk->has_fp_of_record && !state->values[arch->fp])
        return CALLER_NONE;
    if (!state_register(state, arch->fp, &record) || record < state->values[arch->sp] ||
        !walk_read_link(walk, record, &caller_record, &walk->ip) || !walk->ip)
        return CALLER_LOST;
    state->known = 0; /* nothing says where the other registers were saved */
    state_set(state, arch->fp, caller_record, true);
    state_set(state, arch->sp, record + (u64)arch->record_from_fp + 2 * (u64)arch->word_size,
              arch->call_pushes || arch->record_from_fp);
    return CALLER_FOUND;
}
