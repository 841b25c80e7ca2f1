/* The DWARF expressions of unusual frames: signal handlers, PLT stubs, realigned stacks. */
#pragma once

#include "unwind/machine_state.h"

/* False if it is malformed, or needs a register or memory that the sample does not have. */
bool expression_evaluate(const CfiRule *rule, const MachineState *state, u64 cfa, u64 *result);
