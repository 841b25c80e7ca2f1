#include "symbols/instructions/call_instruction.h"

#include "base/cursor.h"

#include <elf.h>

enum { X86_DIRECT_SIZE = 5, X86_LONGEST_INDIRECT = 7 };

/* The opcode 0xff, a ModRM byte that says "call", and just as many bytes as that asks for. */
static bool is_x86_indirect(Bytes code)
{
    if (code.size < 2 || code.data[0] != 0xff || (code.data[1] >> 3 & 7) != 2)
        return false;
    const u8 mod = code.data[1] >> 6, rm = code.data[1] & 7;
    const bool has_sib = mod != 3 && rm == 4;
    const u8 base = has_sib && code.size > 2 ? code.data[2] & 7 : rm;
    const size_t displacement = mod == 1 ? 1 : mod == 2 || (!mod && base == 5) ? 4 : 0;
    return code.size == 2 + has_sib + displacement;
}

/* These cannot be read backwards with certainty, so other code may pass for a call. */
static CallInstruction x86_call_before(Bytes file, u64 offset)
{
    const Bytes direct = bytes_slice(file, offset - X86_DIRECT_SIZE, X86_DIRECT_SIZE);
    if (direct.size && direct.data[0] == 0xe8) {
        const u64 target = offset + sign_extend(load_u32(direct.data + 1, HOST_IS_BIG_ENDIAN), 32);
        if (target < file.size)
            return (CallInstruction){CALL_DIRECT, target};
    }
    for (size_t size = 2; size <= X86_LONGEST_INDIRECT; size++)
        if (is_x86_indirect(bytes_slice(file, offset - size, size)))
            return (CallInstruction){CALL_INDIRECT};
    /* A call of a weak function that is missing, or into a segment that lies apart. */
    return (CallInstruction){direct.size && direct.data[0] == 0xe8 ? CALL_INDIRECT : CALL_NONE};
}

static CallInstruction arm64_call_before(Bytes file, u64 offset)
{
    Cursor in =
        cursor_over(bytes_slice(file, offset - sizeof(u32), sizeof(u32)), HOST_IS_BIG_ENDIAN);
    const u32 word = cursor_u32(&in);
    if ((word & 0xfc000000) == 0x94000000) /* bl */
        return (CallInstruction){CALL_DIRECT, offset - sizeof word + (sign_extend(word, 26) << 2)};
    return (CallInstruction){(word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT
                                                               : CALL_NONE}; /* blr */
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
        return (CallInstruction){CALL_INDIRECT};
    }
}
