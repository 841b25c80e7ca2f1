/* Going on where the copy of a stack does not, by the frame pointers that the kernel followed. */
#pragma once

#include "unwind/walk.h"

/* The index in the sample's chain of the user's instruction pointer; 0 if it has none. */
u32 kernel_chain_user_start(const Sample *sample);

/*
 * If the kernel's walk passed through the very frame that `step` is from, pushes its callers for as
 * long as each is known to keep a frame pointer. Clears the stack's `cut` if that leads to the
 * root. From a callback of Go's, it also stops at the call into C, and only then returns true.
 */
bool kernel_chain_follow(const StackWalk *walk, const Step *step);
