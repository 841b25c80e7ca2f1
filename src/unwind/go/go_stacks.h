/* Unwinds across Go's stack switches. Go runs its runtime and C code on the thread's stack, and all
 * else on goroutine stacks. A sample copies only one stack; the frame pointer leads to the
 * other. */
#pragma once

#include "unwind/walk.h"

/* For the STEP_GO_... kinds. On CALLER_LOST, the walk is unchanged. */
Outcome go_step_across(StackWalk *walk, const Step *step);

/* Whether a frame record's return address can belong to the frame last pushed, whose step is
 * `step`. If that frame made no record of its own, this pushes the caller that lies between. */
bool go_accept_record(const StackWalk *walk, const Step *step, Frame caller, u64 address);

/* Steps from a cgo callback to the Go function that called C. False if C started the thread. */
bool go_return_from_c(StackWalk *walk, const Step *callback);
