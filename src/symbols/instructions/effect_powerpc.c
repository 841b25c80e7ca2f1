#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/effect.h"

enum { LINK = 32 }; /* as arch_powerpc numbers it */
enum { PREFIX = 1, ADDI = 14, ADDIS, BC, SC, B, BRANCH_BY_REGISTER, ORI = 24, EXTENDED = 31 };
enum { LD = 58, STD = 62 };
enum { BCLR = 16, BCCTR = 528, TRAP = 0x7fe00008, MTCTR_R12 = 0x7d8903a6 };

static void add_branch(Effect *effect, u32 word, u32 previous)
{
    const u32 opcode = word >> 26;
    const bool links = word & 1, is_certain = opcode == B || matches(word >> 21, 0x14, 0x14);
    if (opcode != BRANCH_BY_REGISTER) {
        effect->target = signed_field(word & ~3U, 0, opcode == B ? 26 : 16);
        effect->control = links ? CONTROL_CALL : is_certain ? CONTROL_JUMP : CONTROL_BRANCH;
        if (links && effect->target == 4) /* it only gets its own address */
            *effect = (Effect){.size = effect->size, .written = BIT(LINK)};
    } else if (field(word, 1, 10) == BCLR || field(word, 1, 10) == BCCTR) {
        /* A function expects its own address in r12. */
        effect->control = links                        ? CONTROL_CALL
                          : field(word, 1, 10) == BCLR ? CONTROL_RETURN
                          : previous == MTCTR_R12      ? CONTROL_STUB_JUMP
                                                       : CONTROL_COMPUTED_JUMP;
        effect->condition = is_certain ? UNCONDITIONAL : SOME_CONDITION;
    }
}

/* Only what compilers use on the stack pointer, the frame pointer and the link register. */
static void add_extended(Effect *effect, u32 word, u8 first, u8 second)
{
    const u8 third = (u8)field(word, 11, 5);
    const u32 operation = field(word, 1, 10);
    enum { STDUX = 181, ADD = 266, OR = 444, SUBF = 40 };
    if (word == TRAP)
        effect->control = CONTROL_TRAP;
    else if (matches(word, 0xfc1fffff, 0x7c0802a6)) /* mflr */
        effect_add(effect, MOVE_SUM, first, LINK, 0);
    else if (matches(word, 0xfc1fffff, 0x7c0803a6)) /* mtlr */
        effect_add(effect, MOVE_SUM, LINK, first, 0);
    else if (operation == OR && first == third)
        effect_add(effect, MOVE_SUM, second, first, 0);
    else if (operation == OR || operation == STDUX)
        effect->written = BIT(second);
    else if (operation == ADD || operation == SUBF)
        effect->written = BIT(first);
}

static void add_doubleword(Effect *effect, u32 word, u8 operand, u8 base)
{
    const i32 offset = signed_field(word & ~3U, 0, 16);
    const bool loads = word >> 26 == LD;
    if (word & 2) { /* lwa, stq */
        effect->written = loads ? BIT(operand) : 0;
        return;
    }
    effect_add(effect, loads ? MOVE_LOAD : MOVE_STORE, operand, base, offset);
    if (word & 1)
        effect_add(effect, MOVE_SUM, base, base, offset);
}

static u32 word_at(Bytes file, u64 offset)
{
    const Bytes code = bytes_slice(file, offset, sizeof(u32));
    return code.size ? load_u32(code.data, HOST_IS_BIG_ENDIAN) : 0;
}

Effect effect_of_powerpc(Bytes file, u64 offset)
{
    const u32 word = word_at(file, offset);
    const u8 first = (u8)field(word, 21, 5), second = (u8)field(word, 16, 5);
    Effect effect = {.size = word >> 26 == PREFIX ? 8 : 4};
    if (!bytes_slice(file, offset, effect.size).size)
        return (Effect){0};
    switch (word >> 26) {
    case 0:
        effect.control = CONTROL_TRAP;
        break;
    case ADDI:
        effect_add(&effect, second ? MOVE_SUM : MOVE_CONSTANT, first, second,
                   signed_field(word, 0, 16));
        break;
    case BC:
    case B:
    case BRANCH_BY_REGISTER:
        add_branch(&effect, word, word_at(file, offset - sizeof word));
        break;
    case SC: /* or scv, which uses the link register */
        effect.written = BIT(0) | BIT(3) | (word & 2 ? 0 : BIT(LINK));
        break;
    case EXTENDED:
        add_extended(&effect, word, first, second);
        break;
    case LD:
    case STD:
        add_doubleword(&effect, word, first, second);
        break;
    case ADDIS:
    case 32 ... 35: /* narrower loads */
    case 40 ... 43:
        effect.written = BIT(first);
        break;
    case 20 ... 21: /* rotations, and logic with a constant. Some of those are no-ops */
    case 23 ... 30:
        effect.written = word >> 26 == ORI && first == second && !(u16)word ? 0 : BIT(second);
        break;
    default:
        break;
    }
    return effect;
}
