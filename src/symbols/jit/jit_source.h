/* Finds the bytes of a JIT's map or dump: in an archive, in the cache, or at the original path. */
#pragma once

#include "symbols/search/binary_files.h"

/* A larger file is mapped and not copied, and so changes if its program overwrites it. */
enum { JIT_LARGEST_COPIED = 256 << 20 };

static inline u64 jit_largest_file(bool is_map)
{
    return (u64)(is_map ? 1 : 2) << 30;
}

/* Returns `live_content` if that is set. On failure NULL, perhaps with a warning set. The binary's
 * lock must be held. */
GBytes *jit_source_read(BinaryFiles *files, GBytes *live_content);

/* Whether the file may still grow: a piped recording can be ahead of what its program wrote. */
bool jit_source_may_grow(const BinaryFiles *files);
