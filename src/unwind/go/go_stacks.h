/*
 * Go runs its runtime, and C, on the thread's own stack, and all else on goroutines' stacks. A
 * sample copies only one of them. The frame pointer leads from one to the other.
 */
#pragma once

#include "unwind/walk.h"

/* For the steps STEP_GO_.... If the caller is lost, the walk is left as it was. */
Outcome go_step_across(StackWalk *walk, const Step *step);

/* Whether a frame record's return address can be that of the frame last pushed, whose step is
 * `step`. If that made no record of its own, this pushes the caller that lies between. */
bool go_accept_record(const StackWalk *walk, const Step *step, Frame caller, u64 address);

/* From a callback, to the Go function that called C. False if C started the thread. */
bool go_return_from_c(StackWalk *walk, const Step *callback);
