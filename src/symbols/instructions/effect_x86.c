#include "symbols/instructions/effect.h"

#include "symbols/instructions/x86_encoding.h"

typedef struct {
    X86Instruction is;
    i32 word;
    const u8 *numbers; /* DWARF's register numbers, by x86 encoding */
    Effect effect;
} EffectBuilder;

/* The move's `operand` and `base` are x86 register encodings. */
static void add(EffectBuilder *builder, Move move)
{
    move.operand = move.operand < X86_NO_BASE ? builder->numbers[move.operand] : NO_REGISTER;
    move.base = move.base < X86_NO_BASE ? builder->numbers[move.base] : NO_REGISTER;
    effect_add(&builder->effect, move);
}

static void push(EffectBuilder *builder, u8 source)
{
    add(builder,
        (Move){.kind = MOVE_STORE, .operand = source, .base = X86_SP, .offset = -builder->word});
    add(builder,
        (Move){.kind = MOVE_SUM, .operand = X86_SP, .base = X86_SP, .offset = -builder->word});
}

static void pop(EffectBuilder *builder, u8 result)
{
    add(builder,
        (Move){.kind = MOVE_SUM, .operand = X86_SP, .base = X86_SP, .offset = builder->word});
    add(builder,
        (Move){.kind = MOVE_LOAD, .operand = result, .base = X86_SP, .offset = -builder->word});
}

/* This and add_word_move return false for an instruction of another kind. */

static bool add_stack_operation(EffectBuilder *builder)
{
    const X86Instruction *is = &builder->is;
    const u8 operand = is->is_memory ? X86_NO_BASE : is->rm;
    if ((is->opcode | 7) == 0x57) {
        push(builder, is->reg);
    } else if ((is->opcode | 7) == 0x5f) {
        pop(builder, is->reg);
    } else if (is->opcode == 0xff && (is->reg & 7) == 6) {
        push(builder, operand);
    } else if (is->opcode == 0x68 || is->opcode == 0x6a || is->opcode == 0x9c ||
               (is->opcode == 0xe8 && !is->immediate)) { /* that call only gets the pc */
        push(builder, X86_NO_BASE);
    } else if (is->opcode == 0x8f || is->opcode == 0x9d) {
        pop(builder, is->opcode == 0x8f ? operand : X86_NO_BASE);
    } else if (is->opcode == 0xc9) { /* leave */
        add(builder, (Move){.kind = MOVE_SUM, .operand = X86_SP, .base = X86_BP});
        pop(builder, X86_BP);
    } else {
        return false;
    }
    builder->effect.size = is->is_of_16_bits ? 0 : is->size;
    return true;
}

static bool add_word_move(EffectBuilder *builder)
{
    const X86Instruction *is = &builder->is;
    const u8 operation = is->reg & 7;
    const bool has_constant = (is->opcode == 0x81 || is->opcode == 0x83) && !is->is_memory;
    if (is->opcode == 0x89 && !is->is_memory)
        add(builder, (Move){.kind = MOVE_SUM, .operand = is->rm, .base = is->reg});
    else if (is->opcode == 0x89)
        add(builder, (Move){.kind = MOVE_STORE,
                            .operand = is->reg,
                            .base = is->rm,
                            .offset = is->displacement});
    else if (is->opcode == 0x8b || is->opcode == 0x8d) /* mov, lea */
        add(builder, (Move){.kind = is->opcode == 0x8b && is->is_memory ? MOVE_LOAD : MOVE_SUM,
                            .operand = is->reg,
                            .base = is->rm,
                            .offset = is->displacement});
    else if (has_constant && (operation == 0 || operation == 5)) /* add, sub */
        add(builder, (Move){.kind = MOVE_SUM,
                            .operand = is->rm,
                            .base = is->rm,
                            .offset = (i32)(operation ? -is->immediate : is->immediate)});
    else
        return false;
    return true;
}

static void set_control(Effect *effect, const X86Instruction *is)
{
    const u16 opcode = is->opcode;
    if ((opcode | 15) == 0x7f || (opcode | 15) == 0x18f || (opcode | 3) == 0xe3)
        effect->control = CONTROL_BRANCH;
    else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb)
        effect->control = opcode == 0xe8 ? CONTROL_CALL : CONTROL_JUMP;
    if (effect->control)
        effect->target = is->size + is->immediate;
    else if ((opcode | 1) == 0xc3)
        effect->control = CONTROL_RETURN;
    else if (opcode == 0xff && (is->reg & 6) == 2)
        effect->control = CONTROL_CALL;
    else if (opcode == 0xff && (is->reg & 6) == 4)
        effect->control = is->rm == X86_IP ? CONTROL_STUB_JUMP : CONTROL_COMPUTED_JUMP;
    else if (opcode == 0xcc || opcode == 0xf4 || opcode == 0x10b) /* int3, hlt, ud2 */
        effect->control = CONTROL_TRAP;
}

static Effect effect_of(Bytes code, i32 word, const u8 *numbers)
{
    EffectBuilder builder = {
        .is = x86_decode(code, word == sizeof(u64)), .word = word, .numbers = numbers};
    builder.effect.size = builder.is.size;
    if (!builder.is.size || add_stack_operation(&builder) ||
        (builder.is.is_of_words && add_word_move(&builder)))
        return builder.effect;
    set_control(&builder.effect, &builder.is);
    for (unsigned encoding = 0; encoding < X86_NO_BASE; encoding++)
        if (builder.is.written & BIT(encoding))
            builder.effect.written |= BIT(numbers[encoding]);
    return builder.effect;
}

Effect effect_of_x86_64(Bytes code)
{
    static const u8 numbers[X86_NO_BASE] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return effect_of(code, sizeof(u64), numbers);
}

Effect effect_of_i386(Bytes code)
{
    static const u8 numbers[X86_NO_BASE] = {0, 1, 2, 3, 4, 5, 6, 7};
    return effect_of(code, sizeof(u32), numbers);
}
