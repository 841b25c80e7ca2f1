#include "unwind/expression.h"

#include <dwarf.h>

enum { STACK_SIZE = 32, MOST_STEPS = 1000 };

typedef struct {
    u64 values[STACK_SIZE];
    unsigned depth;
    bool has_failed;
} Operands;

static void push(Operands *stack, u64 value)
{
    if (stack->depth == STACK_SIZE)
        stack->has_failed = true;
    else
        stack->values[stack->depth++] = value;
}

static u64 peek(Operands *stack, u64 from_top)
{
    stack->has_failed |= from_top >= stack->depth;
    return stack->has_failed ? 0 : stack->values[stack->depth - 1 - from_top];
}

static u64 pop(Operands *stack)
{
    u64 value = peek(stack, 0);
    stack->depth -= !stack->has_failed;
    return value;
}

static u64 combine(Operands *stack, u8 atom, u64 a, u64 b)
{
    switch (atom) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        stack->has_failed |= (i64)b <= 0;
        return (i64)b > 0 ? (u64)((i64)a / (i64)b) : 0;
    case DW_OP_mod:
        stack->has_failed |= !b;
        return b ? a % b : 0;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (u64)((i64)a >> MIN(b, 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return (i64)a < (i64)b;
    case DW_OP_le:
        return (i64)a <= (i64)b;
    case DW_OP_gt:
        return (i64)a > (i64)b;
    case DW_OP_ge:
        return (i64)a >= (i64)b;
    default:
        stack->has_failed = true;
        return 0;
    }
}

static void push_register(Operands *stack, const MachineState *state, u64 number, u64 offset)
{
    u64 value = 0;
    stack->has_failed |= !state_register(state, number, &value);
    push(stack, value + offset);
}

static void dereference(Operands *stack, const MachineState *state, u64 size)
{
    u64 value = 0;
    bool is_valid_size = size == 1 || size == 2 || size == 4 || size == 8;
    stack->has_failed |= !is_valid_size || !state_load(state, pop(stack), (unsigned)size, &value);
    push(stack, value);
}

static u64 read_constant(Cursor *code, u8 atom)
{
    if (atom >= DW_OP_constu)
        return atom == DW_OP_constu ? cursor_leb128(code) : (u64)cursor_sleb128(code);
    /* The others come in pairs, unsigned and signed, for each size. */
    static const u8 sizes[] = {1, 2, 4, 8};
    const unsigned size = sizes[(atom - DW_OP_const1u) / 2];
    return narrow(cursor_unsigned(code, size), 8 * size, (atom - DW_OP_const1u) % 2);
}

static void execute(u8 atom, Cursor *code, Operands *stack, const MachineState *state)
{
    u64 top, below;
    switch (atom) {
    case DW_OP_nop:
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        push(stack, (u64)atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(stack, read_constant(code, atom));
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(stack, state, (u64)atom - DW_OP_breg0, (u64)cursor_sleb128(code));
        break;
    case DW_OP_bregx:
        top = cursor_leb128(code);
        push_register(stack, state, top, (u64)cursor_sleb128(code));
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(stack, state, atom == DW_OP_deref ? state->word_size : cursor_u8(code));
        break;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        push(stack, peek(stack, atom == DW_OP_pick ? cursor_u8(code) : atom == DW_OP_over));
        break;
    case DW_OP_drop:
        pop(stack);
        break;
    case DW_OP_swap:
        top = pop(stack);
        below = pop(stack);
        push(stack, top);
        push(stack, below);
        break;
    case DW_OP_plus_uconst:
        push(stack, pop(stack) + cursor_leb128(code));
        break;
    case DW_OP_neg:
        push(stack, -pop(stack));
        break;
    case DW_OP_not:
        push(stack, ~pop(stack));
        break;
    default:
        top = pop(stack);
        below = pop(stack);
        push(stack, combine(stack, atom, below, top));
    }
}

bool expression_evaluate(const CfiRule *rule, const MachineState *state, u64 cfa, u64 *result)
{
    const Cursor whole =
        cursor_over(bytes_of(rule->expression, rule->expression_size), state->swap);
    Cursor code = whole;
    Operands stack = {.values[0] = cfa, .depth = cfa != 0};
    for (size_t steps = 0; cursor_left(&code) && !stack.has_failed; steps++) {
        const u8 atom = cursor_u8(&code);
        stack.has_failed = steps == MOST_STEPS;
        if (atom != DW_OP_skip && atom != DW_OP_bra) {
            execute(atom, &code, &stack, state);
            continue;
        }
        const u64 distance = sign_extend(cursor_u16(&code), 16);
        if (!code.overrun && (atom == DW_OP_skip || pop(&stack))) {
            const u64 target = (u64)(code.at - whole.at) + distance;
            code = whole;
            cursor_skip(&code, target);
        }
    }
    *result = narrow(pop(&stack), 8 * state->word_size, false);
    return !stack.has_failed && !code.overrun;
}
