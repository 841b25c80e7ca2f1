/* What a value points at. This is where the analysis decides whether it is sure of a type. */
#pragma once

#include "symbols/types/function_variables.h"

/* An instruction, about to run. */
typedef struct {
    ProgramTypes *program;
    DebugUnit *unit;
    const FunctionVariables *variables;
    u32 index;
    const TrackedValue *registers;
} FlowPoint;

/* `address` is the value of the operand's Sum. */
DataAccess referent_access(const FlowPoint *point, TrackedValue address,
                           const MemoryOperand *operand);

/* What a register holds, given that it also holds a variable that is declared as a pointer. A
 * pointer to a member says less than one into the object that has the member. */
TrackedValue referent_refine(const FlowPoint *point, TrackedValue tracked, TrackedValue declared);

/* What a register holds where two paths meet. On the way round a loop, a pointer that has moved is
 * taken to be in an array. */
TrackedValue referent_join(const FlowPoint *point, TrackedValue first, TrackedValue second,
                           bool closes_loop, u32 origin);
