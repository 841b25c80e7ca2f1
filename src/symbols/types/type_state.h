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

/* Applies an operation to the state, which must be the point's. Returns the operation's access. */
DataAccess type_state_run(TypeState *state, const FlowPoint *point,
                          const MachineOperation *operation);

/* Makes the point's state cover `other` too. Returns whether that changed it. */
bool type_state_join(TypeState *state, const FlowPoint *point, const TypeState *other,
                     bool closes_loop);
