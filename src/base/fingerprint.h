/* A 128-bit hash, which stands for its bytes where comparing those would cost too much. Among a
 * billion, the chance that any two are the same is under 1 in 10^20. */
#pragma once

#include "base/types.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef XXH128_hash_t Fingerprint;

/* Of a few words that are not in memory, and so should not be read back from there. */
ALWAYS_INLINE Fingerprint fingerprint_of_words(u64 a, u64 b, u64 c, u64 d)
{
    const u64 words[] = {a, b, c, d};
    return XXH3_128bits(words, sizeof words);
}

static inline Fingerprint fingerprint_add(Fingerprint before, const void *bytes, size_t size)
{
    if (!size)
        return before;
    const Fingerprint more = XXH3_128bits(bytes, size);
    return (Fingerprint){.low64 = before.low64 * GOLDEN_RATIO + more.low64,
                         .high64 = before.high64 * GOLDEN_RATIO + more.high64};
}
