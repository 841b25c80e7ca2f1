/* What one instruction does to the types in the registers and on the stack. */
#pragma once

#include "symbols/types/type_state.h"

/* Applies an operation to the state, which must be the point's. Returns the operation's access. */
DataAccess type_transfer_run(TypeState *state, const FlowPoint *point,
                             const MachineOperation *operation);
