/* Only jumps, and what compilers use on the stack pointer and on the registers that they save. */
#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/effect.h"

enum { R1 = 1, R14 = 14, SP, F0 };
enum { NEVER = 0, ALWAYS = 15 }; /* masks of conditions */

typedef struct {
    u32 start; /* the first four bytes */
    u32 rest;  /* the four after the first two */
    u8 first, second, base;
} Fields;

static void add_branch(Effect *effect, u32 mask, i64 halfwords)
{
    if (mask == NEVER)
        return;
    effect->control = mask == ALWAYS ? CONTROL_JUMP : CONTROL_BRANCH;
    effect->target = 2 * halfwords;
}

static void add_call(Effect *effect, u8 link, i64 halfwords)
{
    /* With another register, it jumps over constants and gets their address. */
    effect->control = link == R14 ? CONTROL_CALL : halfwords ? CONTROL_JUMP : CONTROL_COMPUTED_JUMP;
    effect->target = 2 * halfwords;
    effect->written = BIT(link);
}

/* A PLT stub is "larl %r1,SLOT; lg %r1,0(%r1); br %r1". */
static void add_branch_by_register(Effect *effect, u8 mask, u8 target, Bytes before)
{
    if (mask == NEVER || !target)
        return;
    const bool is_stub =
        target == R1 && bytes_equal(before, (Bytes)CODE("\xe3\x10\x10\x00\x00\x04"));
    effect->control = target == R14 ? CONTROL_RETURN
                      : is_stub     ? CONTROL_STUB_JUMP
                                    : CONTROL_COMPUTED_JUMP;
    effect->condition = mask == ALWAYS ? UNCONDITIONAL : SOME_CONDITION;
}

/* An index and a base are added alike, and 0 is neither. */
static u8 sole_base(const Fields *fields)
{
    return !fields->second == !fields->base ? NO_REGISTER : fields->second | fields->base;
}

static i32 long_displacement(const Fields *fields)
{
    return signed_field(fields->rest, 8, 8) * 4096 + (i32)field(fields->start, 0, 12);
}

/* The stack pointer is loaded from its place in the caller's frame, which shows where that is. */
static void add_multiple(Effect *effect, const Fields *fields, bool loads)
{
    const i32 start = long_displacement(fields) - 8 * fields->first;
    for (u8 pass = 0; pass < 2; pass++) /* the base changes last */
        for (u8 number = fields->first; number <= fields->second; number++)
            if ((number == fields->base) != pass)
                continue;
            else if (loads && number == SP)
                effect_add(effect, MOVE_SUM, SP, fields->base, start);
            else
                effect_add(effect, loads ? MOVE_LOAD : MOVE_STORE, number, fields->base,
                           start + 8 * number);
}

static u8 floating_register(u32 number)
{
    return (u8)(F0 + (number & 8) + number % 2 * 4 + number % 8 / 2);
}

static void add_register_pair(Effect *effect, u32 word)
{
    const u8 result = (u8)field(word, 4, 4), source = (u8)field(word, 0, 4);
    enum { LDGR = 0xb3c1, LGDR = 0xb3cd, LGR = 0xb904, CGR = 0xb920, CLGR };
    if (word >> 16 == LDGR)
        effect_add(effect, MOVE_SUM, floating_register(result), source, 0);
    else if (word >> 16 == LGDR)
        effect_add(effect, MOVE_SUM, result, floating_register(source), 0);
    else if (word >> 16 == LGR)
        effect_add(effect, MOVE_SUM, result, source, 0);
    else if (word >> 24 == 0xb9 && word >> 16 != CGR && word >> 16 != CLGR)
        effect->written = BIT(result);
}

/* An opcode is the first byte, and for some of those also the fourth digit or the last byte. */
static u32 opcode_of(const Fields *fields)
{
    const u32 byte = fields->start >> 24;
    if (byte == 0xa7 || byte == 0xc0 || byte == 0xc2)
        return byte << 4 | fields->second;
    return byte == 0xe3 || byte == 0xeb || byte == 0xec ? byte << 8 | (fields->rest & 0xff) : byte;
}

static void add_moves(Effect *effect, const Fields *fields)
{
    const u8 first = fields->first;
    const i32 half = signed_field(fields->start, 0, 16), full = (i32)fields->rest;
    switch (opcode_of(fields)) {
    case 0x41: /* la */
        effect_add(effect, MOVE_SUM, first, sole_base(fields), (i32)field(fields->start, 0, 12));
        break;
    case 0xe371: /* lay */
        effect_add(effect, MOVE_SUM, first, sole_base(fields), long_displacement(fields));
        break;
    case 0xe304: /* lg */
        effect_add(effect, MOVE_LOAD, first, sole_base(fields), long_displacement(fields));
        break;
    case 0xe324: /* stg */
        effect_add(effect, MOVE_STORE, first, sole_base(fields), long_displacement(fields));
        break;
    case 0xeb04: /* lmg, stmg */
    case 0xeb24:
        add_multiple(effect, fields, opcode_of(fields) == 0xeb04);
        break;
    case 0xa7b: /* aghi */
        effect_add(effect, MOVE_SUM, first, first, half);
        break;
    case 0xc28: /* agfi */
        effect_add(effect, MOVE_SUM, first, first, full);
        break;
    case 0xecd9: /* aghik */
        effect_add(effect, MOVE_SUM, first, fields->second, half);
        break;
    case 0xb3:
    case 0xb9:
        add_register_pair(effect, fields->start);
        break;
    case 0x18: /* lr, l, lhi, lghi, larl */
    case 0x58:
    case 0xa78 ... 0xa79:
    case 0xc00:
        effect->written = BIT(first);
        break;
    default:
        break;
    }
}

static void decode(Effect *effect, const Fields *fields, Bytes before)
{
    const u8 first = fields->first;
    const i32 half = signed_field(fields->start, 0, 16), full = (i32)fields->rest;
    switch (opcode_of(fields)) {
    case 0x00:
        effect->control = CONTROL_TRAP;
        break;
    case 0x07: /* bcr */
        add_branch_by_register(effect, first, fields->second, before);
        break;
    case 0x0d: /* basr */
        if (fields->second)
            add_call(effect, first, 0);
        break;
    case 0x47: /* bc */
        effect->control = first == NEVER ? CONTROL_NEXT : CONTROL_COMPUTED_JUMP;
        effect->condition = first == NEVER || first == ALWAYS ? UNCONDITIONAL : SOME_CONDITION;
        break;
    case 0xa74: /* brc */
        add_branch(effect, first, half);
        break;
    case 0xc04: /* brcl */
        add_branch(effect, first, full);
        break;
    case 0xa75: /* bras */
        add_call(effect, first, half);
        break;
    case 0xc05: /* brasl */
        add_call(effect, first, full);
        break;
    case 0x84 ... 0x85: /* those that count or compare, and branch */
    case 0xa76 ... 0xa77:
    case 0xec44 ... 0xec45:
    case 0xec64 ... 0xec65:
    case 0xec76 ... 0xec77:
    case 0xec7c ... 0xec7f:
        effect->control = CONTROL_BRANCH;
        effect->target = 2 * (i64)half;
        break;
    default:
        add_moves(effect, fields);
    }
}

Effect effect_of_s390(Bytes file, u64 offset)
{
    static const u8 sizes[] = {2, 4, 4, 6};
    const Bytes start = bytes_slice(file, offset, 1);
    const Bytes code = start.size ? bytes_slice(file, offset, sizes[*start.data >> 6]) : start;
    if (!code.size)
        return (Effect){0};
    u8 bytes[6] = {0};
    memcpy(bytes, code.data, code.size);
    Effect effect = {.size = (u8)code.size};
    decode(&effect,
           &(Fields){.start = load_u32(bytes, !HOST_IS_BIG_ENDIAN),
                     .rest = load_u32(bytes + 2, !HOST_IS_BIG_ENDIAN),
                     .first = bytes[1] >> 4,
                     .second = bytes[1] & 0xf,
                     .base = bytes[2] >> 4},
           bytes_slice(file, offset - sizeof bytes, sizeof bytes));
    return effect;
}
