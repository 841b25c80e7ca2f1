/* Follows types through a function's instructions, along every path, until nothing changes. */
#pragma once

#include "symbols/types/function_variables.h"

/* Returns an access for each operation, which the caller frees. Calls that never return become
 * traps in `code`. */
DataAccess *type_flow_run(ProgramTypes *program, DebugUnit *unit, DecodedFunction *code,
                          FunctionVariables *variables);
