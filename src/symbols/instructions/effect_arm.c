#include "symbols/instructions/effect_arm.h"

void arm_add_write(Effect *effect, u32 result)
{
    if (result == ARM_PC)
        effect->control = CONTROL_COMPUTED_JUMP;
    else
        effect->written |= BIT(result);
}

void arm_add_sum(Effect *effect, u32 result, u32 base, i32 addend)
{
    if (result == ARM_PC && base == ARM_LR && !addend)
        effect->control = CONTROL_RETURN;
    else if (result == ARM_PC || base == ARM_PC)
        arm_add_write(effect, result);
    else
        effect_add(effect, MOVE_SUM, (u8)result, (u8)base, addend);
}

/* To pop the program counter is to pop the link register and return. */
static void add_word(Effect *effect, bool loads, u32 operand, u8 base, i32 offset)
{
    if (loads && operand == ARM_PC && base == ARM_SP) {
        effect_add(effect, MOVE_LOAD, ARM_LR, base, offset);
        effect->control = CONTROL_RETURN;
    } else if (loads && operand == ARM_PC && base == ARM_IP) {
        effect->control = CONTROL_STUB_JUMP;
    } else if (loads && (operand == ARM_PC || base == ARM_PC)) {
        arm_add_write(effect, operand);
    } else {
        effect_add(effect, loads ? MOVE_LOAD : MOVE_STORE, (u8)operand, base, offset);
    }
}

void arm_add_write_back(Effect *effect, ArmAddress address)
{
    if (address.writes_back && address.base != ARM_PC)
        effect_add(effect, MOVE_SUM, address.base, address.base, address.offset);
}

void arm_add_transfer(Effect *effect, bool loads, u32 first, u32 second, ArmAddress address)
{
    const i32 offset = address.is_post_indexed ? 0 : address.offset;
    if (second != NO_REGISTER && first == address.base)
        add_word(effect, loads, second, address.base, offset + 4);
    add_word(effect, loads, first, address.base, offset);
    if (second != NO_REGISTER && first != address.base)
        add_word(effect, loads, second, address.base, offset + 4);
    arm_add_write_back(effect, address);
}

void arm_add_multiple(Effect *effect, u32 word)
{
    const u8 base = (u8)field(word, 16, 4);
    const u32 list = field(word, 0, 16);
    const bool loads = field(word, 20, 1), rises = field(word, 23, 1);
    const i32 size = 4 * __builtin_popcount(list);
    const i32 lowest = (rises ? 0 : -size) + (field(word, 24, 1) == rises ? 4 : 0);
    for (u32 pass = 0; pass < 2; pass++) /* the base changes last */
        for (u32 number = 0; number <= ARM_PC; number++)
            if (list & BIT(number) && (number == base) == pass)
                add_word(effect, loads, number, base,
                         lowest + 4 * __builtin_popcount(field(list, 0, number)));
    arm_add_write_back(effect, (ArmAddress){.base = base,
                                            .offset = rises ? size : -size,
                                            .writes_back = field(word, 21, 1)});
}

void arm_add_coprocessor_transfer(Effect *effect, u32 word)
{
    const i32 size = 4 * (i32)field(word, 0, 8);
    arm_add_write_back(effect, (ArmAddress){.base = (u8)field(word, 16, 4),
                                            .offset = field(word, 23, 1) ? size : -size,
                                            .writes_back = field(word, 21, 1)});
}

static ArmAddress address_of(u32 word, u32 distance)
{
    return (ArmAddress){.base = (u8)field(word, 16, 4),
                        .offset = field(word, 23, 1) ? (i32)distance : -(i32)distance,
                        .is_post_indexed = !field(word, 24, 1),
                        .writes_back = !field(word, 24, 1) || field(word, 21, 1)};
}

/* A load or a store of less than a word, or with an index. */
static void add_other_transfer(Effect *effect, u32 word, bool loads)
{
    if (loads)
        arm_add_write(effect, field(word, 12, 4));
    if (address_of(word, 0).writes_back)
        effect->written |= BIT(field(word, 16, 4));
}

static void add_data_processing(Effect *effect, u32 word)
{
    enum { SUB = 2, ADD = 4, TST = 8, CMN = 11, MOV = 13 };
    const u32 operation = field(word, 21, 4), result = field(word, 12, 4);
    const u32 byte = field(word, 0, 8), rotation = 2 * field(word, 8, 4);
    const u32 constant = byte >> rotation | byte << (32 - rotation) % 32;
    const bool has_constant = field(word, 25, 1);
    if (has_constant && (operation == ADD || operation == SUB))
        arm_add_sum(effect, result, field(word, 16, 4),
                    (i32)(operation == ADD ? constant : -constant));
    else if (!has_constant && operation == MOV && !field(word, 4, 8))
        arm_add_sum(effect, result, field(word, 0, 4), 0);
    else if (operation < TST || operation > CMN || matches(word, 0x0fb00000, 0x03000000))
        arm_add_write(effect, result); /* the last are movw and movt */
}

static void decode(Effect *effect, u32 word)
{
    const u32 operand = field(word, 12, 4);
    const bool loads = field(word, 20, 1);
    if (matches(word, 0x0e000000, 0x0a000000)) { /* b, bl */
        effect->control = field(word, 24, 1) ? CONTROL_CALL : CONTROL_JUMP;
        effect->target = 8 + 4 * (i64)signed_field(word, 0, 24);
    } else if (matches(word, 0x0ffffff0, 0x012fff30)) { /* blx */
        effect->control = CONTROL_CALL;
    } else if (matches(word, 0x0ffffff0, 0x012fff10)) { /* bx */
        arm_add_sum(effect, ARM_PC, field(word, 0, 4), 0);
    } else if (matches(word, 0x0ff000f0, 0x07f000f0)) { /* udf */
        effect->control = CONTROL_TRAP;
    } else if (matches(word, 0x0e000000, 0x08000000)) {
        arm_add_multiple(effect, word);
    } else if (matches(word, 0x0e000000, 0x0c000000)) {
        arm_add_coprocessor_transfer(effect, word);
    } else if (matches(word, 0x0e400000, 0x04000000)) { /* ldr, str */
        arm_add_transfer(effect, loads, operand, NO_REGISTER, address_of(word, field(word, 0, 12)));
    } else if (matches(word, 0x0e5010d0, 0x004000d0)) { /* ldrd, strd */
        arm_add_transfer(effect, !field(word, 5, 1), operand, operand + 1,
                         address_of(word, field(word, 8, 4) << 4 | field(word, 0, 4)));
    } else if (matches(word, 0x0e000010, 0x06000010)) { /* media: extensions, division */
        effect->written = BIT(operand == ARM_PC ? field(word, 16, 4) : operand);
    } else if (matches(word, 0x0f0000f0, 0x00000090)) { /* multiplications */
        effect->written = BIT(field(word, 16, 4)) | (field(word, 23, 1) ? BIT(operand) : 0);
    } else if (matches(word, 0x0f0000f0, 0x01000090)) { /* ldrex, strex */
        effect->written = BIT(operand);
    } else if (matches(word, 0x0c000000, 0x04000000) || matches(word, 0x0e000090, 0x00000090)) {
        add_other_transfer(effect, word, loads);
    } else if (matches(word, 0x0c000000, 0)) {
        add_data_processing(effect, word);
    }
}

Effect effect_of_a32(Bytes code)
{
    if (code.size < sizeof(u32))
        return (Effect){0};
    const u32 word = load_u32(code.data, HOST_IS_BIG_ENDIAN);
    Effect effect = {.size = sizeof word, .condition = arm_condition(word >> 28)};
    if (matches(word, 0xfe000000, 0xfa000000)) { /* blx, to Thumb code */
        effect.control = CONTROL_CALL;
        effect.target = 8 + 4 * (i64)signed_field(word, 0, 24) + (field(word, 24, 1) << 1) + 1;
    } else if (word >> 28 != 0xf) {
        decode(&effect, word);
    }
    return effect;
}
