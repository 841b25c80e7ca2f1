/* Makes one value out of two things that are known of a register. */
#pragma once

#include "symbols/types/referent.h"

/* What a register holds, given that it also holds a variable that is declared as a pointer. A
 * pointer to a member says less than one into the object that has the member. */
TrackedValue value_refine(const FlowPoint *point, TrackedValue tracked, TrackedValue declared);

/* What a register holds where two paths meet. On the way round a loop, a pointer that has moved a
 * little is taken to be in an array. */
TrackedValue value_join(const FlowPoint *point, TrackedValue first, TrackedValue second,
                        bool closes_loop, u32 origin);
