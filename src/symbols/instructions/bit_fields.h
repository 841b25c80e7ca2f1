/* For the decoders of instructions that are made of fixed fields. */
#pragma once

#include "base/cursor.h"

static inline u32 field(u32 word, unsigned low, unsigned count)
{
    return word >> low & (u32)(BIT(count) - 1);
}

static inline i32 signed_field(u32 word, unsigned low, unsigned count)
{
    return (i32)sign_extend(word >> low, count);
}

static inline bool matches(u32 word, u32 mask, u32 bits)
{
    return (word & mask) == bits;
}
