/*
 * A precise sample's address is that of an instruction a little before the interrupt that took its
 * stack. By then its function may have returned, or called another.
 */
#pragma once

#include "unwind/stack_reader.h"

/* Makes the sample's own frame the first of its stack, under only those that can be its callers. */
void precise_leaf_place(StackReader *reader, Frame own, u64 address, Stack *stack);
