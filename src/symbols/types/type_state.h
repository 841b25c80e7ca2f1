/* The values in the registers, and in the stack slots that they are spilled to. */
#pragma once

#include "symbols/types/referent.h"

enum { MOST_SPILLS = 32 };

typedef struct {
    u64 offset;
    u32 frame;
    TrackedValue value;
} Spill;

typedef struct {
    TrackedValue registers[OPERATION_REGISTERS];
    /* Other code may have the address of the frame from here up, so nothing there is remembered. */
    i64 escaped_from;
    bool is_partial; /* no path that is understood leads here, so any slot may hold a spill */
    u32 spill_count;
    Spill spills[MOST_SPILLS];
} TypeState;

/* Each operation has these origins for the values that it makes, and as many for those that meet
 * just before it. */
enum { ORIGINS_PER_OPERATION = OPERATION_REGISTERS + MOST_SPILLS };

static inline u32 origin_of_result(u32 index, u32 number)
{
    return 1 + 2 * index * ORIGINS_PER_OPERATION + number;
}

static inline u32 origin_of_join(u32 index, u32 number)
{
    return origin_of_result(index, number) + ORIGINS_PER_OPERATION;
}

static inline bool flow_point_is_frame_register(const FlowPoint *point, u8 number)
{
    const Arch *arch = point->program->arch;
    return number == arch->sp || number == arch->fp;
}

/* Adds what DWARF says of a register. */
void type_state_declare(TypeState *state, const FlowPoint *point, const RegisterVariable *variable);

const Spill *type_state_find_spill(const TypeState *state, u32 frame, u64 offset);
/* Forgets those that have escaped, and those in `size` bytes at `slot`, which may be NULL. */
void type_state_forget_spills(TypeState *state, const TrackedValue *slot, u64 size);

/* Makes the point's state cover `other` too. Returns whether that changed it. */
bool type_state_join(TypeState *state, const FlowPoint *point, const TypeState *other,
                     bool closes_loop);

/* Applies an operation to the state, which must be the point's. Returns the operation's access. */
DataAccess type_transfer_run(TypeState *state, const FlowPoint *point,
                             const MachineOperation *operation);
