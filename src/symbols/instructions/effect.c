#include "symbols/instructions/effect.h"

#include <elf.h>

Effect effect_at(Bytes file, unsigned machine, u64 offset)
{
    const Bytes code = bytes_slice(file, offset, file.size - offset);
    switch (machine) {
    case EM_X86_64:
        return effect_of_x86_64(code);
    case EM_386:
        return effect_of_i386(code);
    case EM_AARCH64:
        return effect_of_arm64(code);
    default:
        return (Effect){0};
    }
}

u64 effect_function_size(Bytes code, unsigned machine)
{
    for (u64 at = 0, furthest = 0;;) {
        const Effect effect = effect_at(code, machine, at);
        const u64 target = at + (u64)effect.target;
        if (!effect.size)
            return code.size;
        if (effect.control != CONTROL_CALL && target < code.size)
            furthest = MAX(furthest, target);
        at += effect.size;
        if (at > furthest && !effect_goes_on(&effect))
            return at;
    }
}
