/* Offsets in a JIT map's code. For the first code at an address, the offset is the address. Later
 * code there has a layer number in the top bits, which no address uses. */
#pragma once

#include "base/types.h"

enum {
    JIT_ADDRESS_BITS = 48,
    JIT_AMBIGUOUS_LAYER = (1 << 14) - 1, /* for samples whose function is ambiguous */
};

static inline u64 jit_offset_in_layer(u64 address, u32 layer)
{
    return BIT(63) | (u64)layer << JIT_ADDRESS_BITS | address;
}

static inline bool jit_offset_has_layer(u64 offset)
{
    return offset >> 62 == 2;
}

static inline u32 jit_offset_layer(u64 offset)
{
    return jit_offset_has_layer(offset) ? (u32)(offset >> JIT_ADDRESS_BITS) & JIT_AMBIGUOUS_LAYER
                                        : 0;
}

static inline u64 jit_offset_address(u64 offset)
{
    return jit_offset_has_layer(offset) ? offset & (BIT(JIT_ADDRESS_BITS) - 1) : offset;
}

/* From `time` on, these addresses map to `offset`. An offset of 0 says that the code is gone. */
typedef struct {
    u64 time, address, size, offset;
} JitPlacement;
