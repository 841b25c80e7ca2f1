/* From a sample's user registers and copy of its stack to the functions that were running. */
#pragma once

#include "unwind/walk.h"

/* Pushes the user's frames. It stops rather than guesses, and says why in the stack's `cut`. The
 * walk needs only what comes before its `state`. */
void unwind_sample(StackWalk *walk, const Attr *attr);
