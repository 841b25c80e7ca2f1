#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/effect.h"

enum { ZERO, RA, SP, T1 = 6, A0 = 10, T3 = 28 };
enum { LOAD = 0x03, OP_IMM = 0x13, AUIPC = 0x17, OP_IMM_32 = 0x1b, STORE = 0x23, ATOMIC = 0x2f };
enum { OP = 0x33, LUI = 0x37, OP_32 = 0x3b, BRANCH = 0x63, JALR = 0x67, JAL = 0x6f, SYSTEM = 0x73 };
enum { DOUBLEWORD = 3, EBREAK = 0x00100073, ECALL = SYSTEM };

static void add_sum(Effect *effect, u8 result, u8 base, i32 addend)
{
    if (result != ZERO)
        effect_add(effect, base == ZERO ? MOVE_CONSTANT : MOVE_SUM, result, base, addend);
}

static void add_store(Effect *effect, u8 source, u8 base, i32 offset)
{
    effect_add(effect, MOVE_STORE, source == ZERO ? NO_REGISTER : source, base, offset);
}

static void add_jump_by_register(Effect *effect, u8 link, u8 base)
{
    effect->control = link == RA                   ? CONTROL_CALL
                      : link == ZERO && base == RA ? CONTROL_RETURN
                      : link == T1 && base == T3   ? CONTROL_STUB_JUMP
                                                   : CONTROL_COMPUTED_JUMP;
}

/* Unless the linker has shortened it, a call or a tail call is auipc and jalr. */
static void add_jalr(Effect *effect, u32 word, Bytes before)
{
    const u8 link = (u8)field(word, 7, 5), base = (u8)field(word, 15, 5);
    const u32 previous = before.size ? load_u32(before.data, HOST_IS_BIG_ENDIAN) : 0;
    if (!matches(previous, 0xfff, (u32)base << 7 | AUIPC)) {
        add_jump_by_register(effect, link, base);
        return;
    }
    effect->control = link == RA ? CONTROL_CALL : CONTROL_JUMP;
    effect->target = (i64)(i32)(previous & ~0xfffU) + signed_field(word, 20, 12) - 4;
}

static void decode_full(Effect *effect, u32 word, Bytes before)
{
    const u8 result = (u8)field(word, 7, 5), base = (u8)field(word, 15, 5),
             source = (u8)field(word, 20, 5);
    const u32 opcode = field(word, 0, 7), function = field(word, 12, 3);
    if ((opcode == OP_IMM || opcode == OP_IMM_32) && !function) {
        add_sum(effect, result, base, signed_field(word, 20, 12));
    } else if (opcode == LUI) {
        add_sum(effect, result, ZERO, (i32)(word & ~0xfffU));
    } else if (matches(word, 0xbe00707f, OP)) {
        effect_add(effect, field(word, 30, 1) ? MOVE_SUBTRACT : MOVE_ADD, result, base, source);
    } else if (opcode == LOAD && function == DOUBLEWORD) {
        effect_add(effect, MOVE_LOAD, result, base, signed_field(word, 20, 12));
    } else if (opcode == STORE && function == DOUBLEWORD) {
        add_store(effect, source, base, signed_field(word, 25, 7) * 32 + result);
    } else if (opcode == BRANCH) {
        effect->control = CONTROL_BRANCH;
        effect->target =
            signed_field(word, 31, 1) * 4096 +
            (i32)(field(word, 7, 1) << 11 | field(word, 25, 6) << 5 | field(word, 8, 4) << 1);
    } else if (opcode == JAL) {
        effect->control = result == RA ? CONTROL_CALL : CONTROL_JUMP;
        effect->target =
            signed_field(word, 31, 1) * (1 << 20) +
            (i32)(field(word, 12, 8) << 12 | field(word, 20, 1) << 11 | field(word, 21, 10) << 1);
    } else if (opcode == JALR) {
        add_jalr(effect, word, before);
    } else if (word == EBREAK) {
        effect->control = CONTROL_TRAP;
    } else if (opcode == LOAD || opcode == OP_IMM || opcode == AUIPC || opcode == OP_IMM_32 ||
               opcode == ATOMIC || opcode == OP || opcode == OP_32 || opcode == SYSTEM) {
        effect->written = BIT(word == ECALL ? A0 : result);
    }
}

/* Compressed instructions scatter the bits of their constants. `places` says where bit 12 and each
 * following one go, with -1 for those of other fields. */
static i32 gather(u32 half, const int8_t places[11], bool is_signed)
{
    u32 value = 0;
    for (unsigned i = 0; i < 11; i++)
        value |= places[i] < 0 ? 0 : field(half, 12 - i, 1) << places[i];
    return is_signed ? signed_field(value, 0, (unsigned)places[0] + 1) : (i32)value;
}

#define SIGNED(...) gather(half, (const int8_t[]){__VA_ARGS__}, true)
#define UNSIGNED(...) gather(half, (const int8_t[]){__VA_ARGS__}, false)

/* c.jr, c.mv, c.ebreak, c.jalr and c.add. */
static void decode_register_pair(Effect *effect, bool has_bit_12, u8 first, u8 second)
{
    if (second && has_bit_12)
        effect_add(effect, MOVE_ADD, first, first, second);
    else if (second)
        add_sum(effect, first, second, 0);
    else if (first)
        add_jump_by_register(effect, has_bit_12 ? RA : ZERO, first);
    else
        effect->control = CONTROL_TRAP;
}

/* The cases are in octal: the quadrant, then the function. */
static void decode_compressed(Effect *effect, u32 half)
{
    const u8 first = (u8)field(half, 7, 5), second = (u8)field(half, 2, 5);
    const u8 short_first = 8 + first % 8, short_second = 8 + second % 8;
    const i32 small = SIGNED(5, -1, -1, -1, -1, -1, 4, 3, 2, 1, 0);
    switch (field(half, 0, 2) << 3 | field(half, 13, 3)) {
    case 000: /* c.addi4spn */
        if (half)
            add_sum(effect, short_second, SP, UNSIGNED(5, 4, 9, 8, 7, 6, 2, 3, -1, -1, -1));
        else
            effect->control = CONTROL_TRAP;
        break;
    case 002: /* c.lw, c.ld */
    case 003:
        effect->written = BIT(short_second);
        break;
    case 010: /* c.addi, c.addiw */
    case 011:
        add_sum(effect, first, first, small);
        break;
    case 012: /* c.li */
        add_sum(effect, first, ZERO, small);
        break;
    case 013: /* c.addi16sp, c.lui */
        if (first == SP)
            add_sum(effect, SP, SP, SIGNED(9, -1, -1, -1, -1, -1, 4, 6, 8, 7, 5));
        else
            add_sum(effect, first, ZERO, small * 4096);
        break;
    case 014: /* arithmetic */
        effect->written = BIT(short_first);
        break;
    case 015: /* c.j */
        effect->control = CONTROL_JUMP;
        effect->target = SIGNED(11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5);
        break;
    case 016: /* c.beqz, c.bnez */
    case 017:
        effect->control = CONTROL_BRANCH;
        effect->target = SIGNED(8, 4, 3, -1, -1, -1, 7, 6, 2, 1, 5);
        break;
    case 020: /* c.slli, c.lwsp */
    case 022:
        effect->written = BIT(first);
        break;
    case 023: /* c.ldsp */
        effect_add(effect, MOVE_LOAD, first, SP, UNSIGNED(5, -1, -1, -1, -1, -1, 4, 3, 8, 7, 6));
        break;
    case 024:
        decode_register_pair(effect, field(half, 12, 1), first, second);
        break;
    case 027: /* c.sdsp */
        add_store(effect, second, SP, UNSIGNED(5, 4, 3, 8, 7, 6, -1, -1, -1, -1, -1));
        break;
    default:
        break;
    }
}

Effect effect_of_riscv(Bytes file, u64 offset)
{
    const Bytes start = bytes_slice(file, offset, sizeof(u16));
    const Bytes code =
        start.size && matches(*start.data, 3, 3) ? bytes_slice(file, offset, sizeof(u32)) : start;
    Effect effect = {.size = (u8)code.size};
    if (code.size == sizeof(u16))
        decode_compressed(&effect, load_u16(code.data, HOST_IS_BIG_ENDIAN));
    else if (code.size)
        decode_full(&effect, load_u32(code.data, HOST_IS_BIG_ENDIAN),
                    bytes_slice(file, offset - sizeof(u32), sizeof(u32)));
    return effect;
}
