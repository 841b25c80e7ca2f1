#include "symbols/instructions/effect.h"

#include <elf.h>

Effect effect_at(Bytes file, unsigned machine, u64 offset)
{
    const Bytes code = bytes_slice(file, offset, file.size - offset);
    switch (machine) {
    case EM_X86_64:
    case EM_386:
        return effect_of_x86(code, machine == EM_X86_64);
    case EM_AARCH64:
        return effect_of_arm64(code);
    case EM_ARM:
        return offset % 2 ? effect_of_thumb(file, offset) : effect_of_a32(code);
    case EM_PPC64:
        return effect_of_powerpc(file, offset);
    case EM_RISCV:
        return effect_of_riscv(file, offset);
    case EM_S390:
        return effect_of_s390(file, offset);
    default:
        return (Effect){0};
    }
}

bool effect_changes(const Effect *effect, u8 number)
{
    for (const Move *move = effect->moves; move < effect->moves + effect->move_count; move++)
        if (move->kind != MOVE_STORE && move->operand == number)
            return true;
    return effect->written & BIT(number);
}

u64 effect_function_size(Bytes code, unsigned machine)
{
    if (machine == EM_ARM) /* its constants follow its code, which may be of either kind */
        return code.size;
    for (u64 at = 0, furthest = 0;;) {
        const Effect effect = effect_at(code, machine, at);
        const u64 target = at + (u64)effect.target;
        if (!effect.size)
            return code.size;
        if (effect.control != CONTROL_CALL && target < code.size)
            furthest = MAX(furthest, target);
        at += effect.size;
        if (at > furthest && !effect_continues(&effect))
            return at;
    }
}

enum { X86_DIRECT_SIZE = 5, X86_LONGEST_INDIRECT = 7 };

/* Whether the bytes are exactly one indirect call, without prefixes. */
static bool is_x86_indirect(Bytes code)
{
    return code.size >= 2 && code.data[0] == 0xff && (code.data[1] >> 3 & 7) == 2 &&
           effect_of_x86(code, true).size == code.size;
}

/* x86 code cannot be decoded backwards with certainty, so other bytes may pass for a call. */
static CallInstruction x86_call_before(Bytes file, u64 offset)
{
    const Bytes direct = bytes_slice(file, offset - X86_DIRECT_SIZE, X86_DIRECT_SIZE);
    const bool is_direct = direct.size && direct.data[0] == 0xe8;
    if (is_direct) {
        const u64 target = offset + sign_extend(load_u32(direct.data + 1, HOST_IS_BIG_ENDIAN), 32);
        if (target < file.size)
            return (CallInstruction){.kind = CALL_DIRECT, .target = target};
    }
    for (size_t size = 2; size <= X86_LONGEST_INDIRECT; size++)
        if (is_x86_indirect(bytes_slice(file, offset - size, size)))
            return (CallInstruction){.kind = CALL_INDIRECT};
    /* A direct call out of the file is to a missing weak function, or into a distant segment. */
    return (CallInstruction){.kind = is_direct ? CALL_INDIRECT : CALL_NONE};
}

CallInstruction call_before(Bytes file, unsigned machine, u64 offset)
{
    if (machine == EM_X86_64 || machine == EM_386)
        return x86_call_before(file, offset);
    enum { LONGEST_CALL = 6 };
    bool is_decoded = false;
    for (u64 size = LONGEST_CALL; size; size -= 2) {
        const Effect effect = effect_at(file, machine, offset - size);
        is_decoded |= effect.size;
        if (effect.control == CONTROL_CALL && effect.size == size)
            return (CallInstruction){.kind = effect.target ? CALL_DIRECT : CALL_INDIRECT,
                                     .target = offset - size + (u64)effect.target};
    }
    return (CallInstruction){.kind =
                                 is_decoded || offset < LONGEST_CALL ? CALL_NONE : CALL_INDIRECT};
}
