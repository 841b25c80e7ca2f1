/*
 * An offset in a JIT map's code is its address, and stands for the first code to be there. Later
 * code has a layer's number in the top bits, which no address uses.
 */
#pragma once

#include "base/types.h"

enum {
    JIT_ADDRESS_BITS = 48,
    JIT_UNPLACED = (1 << 14) - 1, /* the layer of samples that may be of either of two functions */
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
    return jit_offset_has_layer(offset) ? (u32)(offset >> JIT_ADDRESS_BITS) & JIT_UNPLACED : 0;
}

static inline u64 jit_offset_address(u64 offset)
{
    return jit_offset_has_layer(offset) ? offset & (BIT(JIT_ADDRESS_BITS) - 1) : offset;
}

/* From this time on, these addresses are at this offset. With an offset of 0, the code has left. */
typedef struct {
    u64 time, address, size, offset;
} JitPlacement;
