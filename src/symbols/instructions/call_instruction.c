#include "symbols/instructions/call_instruction.h"

#include "symbols/instructions/effect.h"

#include <elf.h>

enum { X86_DIRECT_SIZE = 5, X86_LONGEST_INDIRECT = 7 };

/* Whether the bytes are exactly one indirect call, without prefixes. */
static bool is_x86_indirect(Bytes code)
{
    return code.size >= 2 && code.data[0] == 0xff && (code.data[1] >> 3 & 7) == 2 &&
           effect_of_x86_64(code).size == code.size;
}

/* x86 code cannot be decoded backwards with certainty, so other bytes may be mistaken for a
 * call. */
static CallInstruction x86_call_before(Bytes file, u64 offset)
{
    const Bytes direct = bytes_slice(file, offset - X86_DIRECT_SIZE, X86_DIRECT_SIZE);
    if (direct.size && direct.data[0] == 0xe8) {
        const u64 target = offset + sign_extend(load_u32(direct.data + 1, HOST_IS_BIG_ENDIAN), 32);
        if (target < file.size)
            return (CallInstruction){.kind = CALL_DIRECT, .target = target};
    }
    for (size_t size = 2; size <= X86_LONGEST_INDIRECT; size++)
        if (is_x86_indirect(bytes_slice(file, offset - size, size)))
            return (CallInstruction){.kind = CALL_INDIRECT};
    /* A direct call out of the file is to a missing weak function, or into a distant segment. */
    return (CallInstruction){.kind =
                                 direct.size && direct.data[0] == 0xe8 ? CALL_INDIRECT : CALL_NONE};
}

static CallInstruction arm64_call_before(Bytes file, u64 offset)
{
    const u64 start = offset - sizeof(u32);
    const Effect effect = effect_at(file, EM_AARCH64, start);
    if (effect.control != CONTROL_CALL)
        return (CallInstruction){.kind = CALL_NONE};
    return (CallInstruction){.kind = effect.target ? CALL_DIRECT : CALL_INDIRECT,
                             .target = start + (u64)effect.target};
}

CallInstruction call_before(Bytes file, unsigned machine, u64 offset)
{
    switch (machine) {
    case EM_X86_64:
    case EM_386:
        return x86_call_before(file, offset);
    case EM_AARCH64:
        return arm64_call_before(file, offset);
    default:
        return (CallInstruction){.kind = CALL_INDIRECT};
    }
}
