/* The registers of the frame being unwound, and the copy of the stack that they point into. */
#pragma once

#include "base/cursor.h"
#include "symbols/dwarf/cfi.h"

typedef struct {
    u64 values[CFI_MOST_REGISTERS]; /* by DWARF number */
    u64 known;                      /* a bit for each */

    Bytes stack;
    u64 stack_start;
    unsigned word_size;
    bool swap;
} MachineState;

static inline bool state_register(const MachineState *state, u64 number, u64 *value)
{
    if (number >= CFI_MOST_REGISTERS || !(state->known & BIT(number)))
        return false;
    *value = state->values[number];
    return true;
}

static inline void state_set(MachineState *state, unsigned number, u64 value, bool is_known)
{
    state->values[number] = value;
    state->known = (state->known & ~BIT(number)) | (u64)is_known << number;
}

static inline bool state_load(const MachineState *state, u64 address, unsigned size, u64 *value)
{
    u64 offset = address - state->stack_start;
    if (offset >= state->stack.size || size > state->stack.size - offset)
        return false;
    *value = load_unsigned(state->stack.data + offset, size, state->swap);
    return true;
}
