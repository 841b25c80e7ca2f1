/* Joins a precise sample's address to its stack. The address is from a little before the interrupt
 * that took the stack, and by then its function may have returned, or called another. */
#pragma once

#include "unwind/stack_reader.h"

/* Makes the sample's own frame the innermost, and keeps only the frames that can be its callers. */
void precise_leaf_place(StackReader *reader, Frame own, u64 address, Stack *stack);
