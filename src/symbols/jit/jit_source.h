/* Finding the bytes of a JIT's map or dump: in an archive, the cache, or where it was written. */
#pragma once

#include "symbols/search/binary_files.h"

/* A larger file is left mapped, and so changes if its program writes over it. */
enum { JIT_LARGEST_COPIED = 256 << 20 };

static inline u64 jit_largest_file(bool is_map)
{
    return (u64)(is_map ? 1 : 2) << 30;
}

/* NULL, perhaps with the binary's trouble set. Its lock must be held. */
GBytes *jit_source_read(BinaryFiles *files, GBytes *live_content);

/* A recording that comes through a pipe may be ahead of what its program has written. */
bool jit_source_may_grow(const BinaryFiles *files);
