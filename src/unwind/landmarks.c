#include "unwind/landmarks.h"

static bool has_code_at(Bytes file, u64 offset, Bytes code)
{
    return code.size && bytes_equal(bytes_slice(file, offset, code.size), code);
}

size_t landmark_size(const CodePattern *pattern)
{
    return pattern->code.size + 1 + pattern->rest.size;
}

bool landmark_matches(const CodePattern *pattern, Bytes code)
{
    return has_code_at(code, 0, pattern->code) &&
           (!pattern->rest.size || has_code_at(code, pattern->code.size + 1, pattern->rest));
}

bool landmark_is_at(const CodePattern *patterns, Bytes file, u64 offset)
{
    for (; patterns && patterns->code.size; patterns++)
        if (landmark_matches(patterns, bytes_slice(file, offset, file.size - offset)))
            return true;
    return false;
}

const Sigreturn *landmark_sigreturn(const Arch *arch, Bytes file, Frame frame, bool may_be_after)
{
    for (const Sigreturn *known = arch->sigreturns; known && known->code.size; known++) {
        const u64 places = frame.kind == FRAME_EXACT ? known->code.size + may_be_after : 1;
        for (u64 back = 0; back < places; back++)
            if (has_code_at(file, frame.offset - back, known->code))
                return known;
    }
    return NULL;
}

bool landmark_starts_context(const Arch *arch, Bytes file, u64 offset)
{
    const size_t endbr_size = 4;
    return has_code_at(file, offset, arch->context_start) ||
           has_code_at(file, offset + endbr_size, arch->context_start);
}
