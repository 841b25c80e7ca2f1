/* Unwinds a sample's user stack from its registers and its copy of the stack. */
#pragma once

#include "unwind/walk.h"

/* Pushes the user-mode frames. Stops rather than guesses, and gives the reason in the stack's
 * `cut`. The caller sets only the members of `walk` that come before `state`. */
void unwind_sample(StackWalk *walk, const Attr *attr);
