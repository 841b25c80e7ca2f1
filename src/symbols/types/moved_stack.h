/* clang places variables relative to the stack pointer, and says nothing of the instructions at
 * which that is elsewhere: in prologues and epilogues, and while a call's arguments are pushed. */
#pragma once

#include "symbols/types/referent.h"

/* Takes the types from accesses that are made through the stack pointer while it is not where it
 * usually is. `depths` has its distance below the CFA at each operation, or 0 if that is unknown.
 */
void moved_stack_untype(const FlowPoint *point, const DecodedFunction *code, const u64 *depths,
                        DataAccess *accesses);
