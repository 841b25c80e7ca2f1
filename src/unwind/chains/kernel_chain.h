/* Continues a stack beyond its copy, using the kernel's frame-pointer call chain. */
#pragma once

#include "unwind/walk.h"

/* The index of the user-mode instruction pointer in the sample's chain; 0 if there is none. */
u32 kernel_chain_user_start(const Sample *sample);

/* If the kernel's chain passed through the frame that `step` is from, pushes that frame's callers
 * for as long as each is known to keep a frame pointer. Clears the stack's `cut` on reaching the
 * root. From a cgo callback it also stops at the call into C, and only then returns true. */
bool kernel_chain_follow(const StackWalk *walk, const Step *step);
