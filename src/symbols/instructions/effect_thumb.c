#include "symbols/instructions/effect_arm.h"

enum { PUSH = 0x092d0000, POP = 0x08bd0000 }; /* as stmdb sp! and ldmia sp! */
enum { LONGEST_IT_BLOCK = 4 };

static void add_jump(Effect *effect, u32 condition, i32 distance)
{
    effect->control = CONTROL_JUMP;
    effect->condition = arm_condition(condition) ?: effect->condition;
    effect->target = 4 + (i64)distance;
}

/* add, cmp, mov, bx and blx with any two registers. */
static void add_high_registers(Effect *effect, u32 half)
{
    const u32 result = field(half, 7, 1) << 3 | field(half, 0, 3), source = field(half, 3, 4);
    const u32 operation = field(half, 8, 2);
    if (operation == 0)
        arm_add_write(effect, result);
    else if (operation == 3 && field(half, 7, 1))
        effect->control = CONTROL_CALL;
    else if (operation != 1)
        arm_add_sum(effect, operation == 2 ? result : ARM_PC, source, 0);
}

static u64 written_by_narrow(u32 half)
{
    const u32 low = field(half, 0, 3), high = field(half, 8, 3);
    switch (half >> 8) {
    case 0x42: /* of tst, rsb, cmp and cmn, one has a result */
        return field(half, 6, 2) == 1 ? BIT(low) : 0;
    case 0x00 ... 0x1b: /* other arithmetic, and other loads */
    case 0x40 ... 0x41:
    case 0x43:
    case 0x56 ... 0x5f:
    case 0x68 ... 0x6f:
    case 0x78 ... 0x7f:
    case 0x88 ... 0x8f:
    case 0xb2:
    case 0xba:
        return BIT(low);
    case 0x20 ... 0x27:
    case 0x48 ... 0x4f:
    case 0xa0 ... 0xa7:
        return BIT(high);
    default:
        return 0;
    }
}

static void decode_narrow(Effect *effect, u32 half)
{
    const u32 low = field(half, 0, 3), high = field(half, 8, 3), list = field(half, 0, 8);
    const i32 byte = (i32)list;
    const bool has_bit_11 = field(half, 11, 1);
    switch (half >> 8) {
    case 0x1c ... 0x1f: /* adds, subs */
        arm_add_sum(effect, low, field(half, 3, 3),
                    (field(half, 9, 1) ? -1 : 1) * (i32)field(half, 6, 3));
        break;
    case 0x30 ... 0x3f:
        arm_add_sum(effect, high, high, has_bit_11 ? -byte : byte);
        break;
    case 0x44 ... 0x47:
        add_high_registers(effect, half);
        break;
    case 0x90 ... 0x9f: /* str, ldr */
        arm_add_transfer(effect, has_bit_11, high, NO_REGISTER,
                         (ArmAddress){.base = ARM_SP, .offset = 4 * byte});
        break;
    case 0xa8 ... 0xaf:
        arm_add_sum(effect, high, ARM_SP, 4 * byte);
        break;
    case 0xb0:
        arm_add_sum(effect, ARM_SP, ARM_SP, (byte >> 7 ? -4 : 4) * (byte & 0x7f));
        break;
    case 0xb4 ... 0xb5:
        arm_add_multiple(effect, PUSH | field(half, 8, 1) << ARM_LR | list);
        break;
    case 0xbc ... 0xbd:
        arm_add_multiple(effect, POP | field(half, 8, 1) << ARM_PC | list);
        break;
    case 0xb1: /* cbz, cbnz */
    case 0xb3:
    case 0xb9:
    case 0xbb:
        effect->control = CONTROL_BRANCH;
        effect->target = 4 + (field(half, 9, 1) << 6 | field(half, 3, 5) << 1);
        break;
    case 0xbe: /* bkpt, udf */
    case 0xde:
        effect->control = CONTROL_TRAP;
        break;
    case 0xc0 ... 0xcf: /* stm, ldm */
        effect->written = BIT(high) | (has_bit_11 ? list : 0);
        break;
    case 0xd0 ... 0xdd:
        add_jump(effect, field(half, 8, 4), 2 * signed_field(half, 0, 8));
        break;
    case 0xe0 ... 0xe7:
        add_jump(effect, G_MAXUINT8, 2 * signed_field(half, 0, 11));
        break;
    default:
        effect->written = written_by_narrow(half);
    }
}

static void add_wide_branch(Effect *effect, u32 word, u64 offset)
{
    const u32 sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1);
    const u32 low = field(word, 0, 11) << 1;
    const i32 far = signed_field(sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 |
                                     field(word, 16, 10) << 12 | low,
                                 0, 25);
    if (field(word, 14, 1)) {
        effect->control = CONTROL_CALL;
        /* blx leads to A32 code, and counts from an aligned address. */
        effect->target = 4 + (i64)far - (field(word, 12, 1) ? 0 : (i64)(offset % 4));
    } else if (field(word, 12, 1)) {
        add_jump(effect, G_MAXUINT8, far);
    } else if (arm_condition(field(word, 22, 4))) {
        add_jump(
            effect, field(word, 22, 4),
            signed_field(sign << 20 | j2 << 19 | j1 << 18 | field(word, 16, 6) << 12 | low, 0, 21));
    } else if (matches(word, 0xfff0f000, 0xf7f0a000)) { /* udf */
        effect->control = CONTROL_TRAP;
    }
}

static u32 expand_constant(u32 bits)
{
    static const u32 repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    return bits >> 10 ? (0x80 | field(bits, 0, 7)) << (32 - (bits >> 7))
                      : field(bits, 0, 8) * repeats[bits >> 8];
}

/* A result of 15 means that only the flags are set. */
static void add_data_processing(Effect *effect, u32 word)
{
    const u32 result = field(word, 8, 4), base = field(word, 16, 4);
    const u32 bits = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
    const u32 constant = field(word, 25, 1) ? bits : expand_constant(bits);
    if (result == ARM_PC)
        return;
    if (matches(word, 0xfbe00000, 0xf1000000) || matches(word, 0xfbf00000, 0xf2000000))
        arm_add_sum(effect, result, base, (i32)constant);
    else if (matches(word, 0xfbe00000, 0xf1a00000) || matches(word, 0xfbf00000, 0xf2a00000))
        arm_add_sum(effect, result, base, (i32)-constant);
    else if (matches(word, 0xffef70f0, 0xea4f0000)) /* mov.w */
        arm_add_sum(effect, result, field(word, 0, 4), 0);
    else
        arm_add_write(effect, result);
}

static void add_single_transfer(Effect *effect, u32 word)
{
    const u32 operand = field(word, 12, 4);
    const bool loads = field(word, 20, 1), is_word = field(word, 21, 2) == 2;
    ArmAddress address = {.base = (u8)field(word, 16, 4), .offset = (i32)field(word, 0, 12)};
    const bool is_short = !field(word, 23, 1) && address.base != ARM_PC;
    const bool has_index = is_short && !field(word, 11, 1);
    if (is_short && !has_index) {
        address.offset = (field(word, 9, 1) ? 1 : -1) * (i32)field(word, 0, 8);
        address.is_post_indexed = !field(word, 10, 1);
        address.writes_back = field(word, 8, 1);
    }
    if (is_word && !has_index) {
        arm_add_transfer(effect, loads, operand, NO_REGISTER, address);
        return;
    }
    if (loads && (is_word || operand != ARM_PC)) /* else it only preloads */
        arm_add_write(effect, operand);
    arm_add_write_back(effect, address);
}

static void add_dual_transfer(Effect *effect, u32 word)
{
    const i32 distance = 4 * (i32)field(word, 0, 8);
    if (matches(word, 0xfff0ffe0, 0xe8d0f000)) /* tbb, tbh */
        effect->control = CONTROL_COMPUTED_JUMP;
    else if (matches(word, 0x01200000, 0)) /* ldrex, strex */
        effect->written = BIT(field(word, field(word, 20, 1) ? 12 : 8, 4));
    else
        arm_add_transfer(effect, field(word, 20, 1), field(word, 12, 4), field(word, 8, 4),
                         (ArmAddress){.base = (u8)field(word, 16, 4),
                                      .offset = field(word, 23, 1) ? distance : -distance,
                                      .is_post_indexed = !field(word, 24, 1),
                                      .writes_back = field(word, 21, 1)});
}

static void decode_wide(Effect *effect, u32 word, u64 offset)
{
    if (matches(word, 0xfe400000, 0xe8000000))
        arm_add_multiple(effect, word);
    else if (matches(word, 0xfe400000, 0xe8400000))
        add_dual_transfer(effect, word);
    else if (matches(word, 0xfe000000, 0xec000000))
        arm_add_coprocessor_transfer(effect, word);
    else if (matches(word, 0xf8008000, 0xf0008000))
        add_wide_branch(effect, word, offset);
    else if (matches(word, 0xfe000000, 0xf8000000) && !matches(word, 0x01100000, 0x01000000))
        add_single_transfer(effect, word);
    else if (matches(word, 0xf8000000, 0xf0000000) || matches(word, 0xee000000, 0xea000000))
        add_data_processing(effect, word);
}

/* `offset` is odd, as everywhere in Thumb code. Outside the file the result is 0. */
static u32 half_at(Bytes file, u64 offset)
{
    const Bytes code = bytes_slice(file, offset - 1, sizeof(u16));
    return code.size ? load_u16(code.data, HOST_IS_BIG_ENDIAN) : 0;
}

static u8 size_at(Bytes file, u64 offset)
{
    return half_at(file, offset) >= 0xe800 ? 4 : 2;
}

/* Any halfword that cannot start a wide instruction ends one, so count from there. */
static bool starts_instruction(Bytes file, u64 offset)
{
    enum { FURTHEST = 256 };
    u64 back = 0;
    while (back < FURTHEST && size_at(file, offset - back - 2) == 4)
        back += 2;
    return back % 4 == 0;
}

/* An `it` gives the next few instructions a condition, or its opposite. */
static u8 condition_at(Bytes file, u64 offset)
{
    for (u64 back = 2; back < (u64)LONGEST_IT_BLOCK * 4; back += 2) {
        const u32 half = half_at(file, offset - back);
        if (half >> 8 != 0xbf || !field(half, 0, 4) || !starts_instruction(file, offset - back))
            continue;
        u32 state = field(half, 0, 5);
        for (u64 at = offset - back + 2; at < offset; at += size_at(file, at))
            state <<= 1;
        return field(state, 0, 4) ? arm_condition(field(half, 5, 3) << 1 | field(state, 4, 1))
                                  : UNCONDITIONAL;
    }
    return UNCONDITIONAL;
}

Effect effect_of_thumb(Bytes file, u64 offset)
{
    Effect effect = {.size = size_at(file, offset), .condition = condition_at(file, offset)};
    if (!bytes_slice(file, offset - 1, effect.size).size)
        return (Effect){0};
    if (effect.size == sizeof(u16))
        decode_narrow(&effect, half_at(file, offset));
    else
        decode_wide(&effect, half_at(file, offset) << 16 | half_at(file, offset + 2), offset);
    return effect;
}
