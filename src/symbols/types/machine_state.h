/* The Values in the registers, and in the stack slots that they are spilled to. */
#pragma once

#include "symbols/types/referent.h"

enum { MOST_SPILLS = 32 };

typedef struct {
    u64 offset;
    u32 frame;
    Value value;
} Spill;

typedef struct {
    Value registers[OPERATION_REGISTERS];
    /* Other code may have the address of the frame from here up, so nothing there is remembered. */
    i64 escaped_from;
    u32 spill_count;
    Spill spills[MOST_SPILLS];
} MachineState;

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

/* Applies an operation to the state, which must be the site's. Returns the operation's access. */
DataAccess machine_state_run(MachineState *state, const Site *site, const Operation *operation);

/* Makes the site's state cover `other` too. Returns whether that changed it. */
bool machine_state_join(MachineState *state, const Site *site, const MachineState *other,
                        bool closes_loop);
