/* What a Value points at. This is where the analysis decides whether it is sure of a type. */
#pragma once

#include "symbols/types/function_variables.h"

/* An instruction, about to run. */
typedef struct {
    ProgramTypes *program;
    DebugUnit *unit;
    const FunctionVariables *variables;
    u32 index;
    const Value *registers;
} Site;

/* `address` is the value of the operand's Sum. */
DataAccess referent_access(const Site *site, Value address, const MemoryOperand *operand);

/* What a register holds, given that it also holds a variable that is declared as a pointer. A
 * pointer to a member says less than one into the object that has the member. */
Value referent_refine(const Site *site, Value tracked, Value declared);

/* What a register holds where two paths meet. On the way round a loop, a pointer that has moved is
 * taken to be in an array. */
Value referent_join(const Site *site, Value first, Value second, bool closes_loop, u32 origin);
