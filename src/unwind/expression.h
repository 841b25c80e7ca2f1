/* Evaluates the DWARF expressions of unusual frames: signal handlers, PLT stubs, realigned
 * stacks. */
#pragma once

#include "unwind/machine_state.h"

/* False if the expression is malformed, or needs a register or memory that the sample lacks. */
bool expression_evaluate(const CfiRule *rule, const MachineState *state, u64 cfa, u64 *result);
