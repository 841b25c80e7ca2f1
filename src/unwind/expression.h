/* Evaluates DWARF expressions in CFI, as for signal handlers, PLT stubs and realigned stacks. */
#pragma once

#include "unwind/machine_state.h"

/* False if the expression is malformed, or needs a register or memory that the sample lacks. */
bool expression_evaluate(const CfiRule *rule, const MachineState *state, u64 cfa, u64 *result);
