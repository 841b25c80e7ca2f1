/* Checks by the machine code whether one frame can have called another. Results are cached. */
#pragma once

#include "process/frame.h"
#include "symbols/catalog.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/instructions/effect.h"

typedef struct CallCheck CallCheck;

CallCheck *call_check_new(const Catalog *catalog);
void call_check_free(CallCheck *check);

typedef enum {
    CALL_RULED_OUT = 1,
    CALL_POSSIBLE, /* through other code that jumps on; or the code cannot be read */
    CALL_BY_POINTER,
    CALL_PROVEN,
} CallVerdict;

/* Whether the call before a return address led to the function that `callee` is in. */
CallVerdict call_verdict(CallCheck *check, const Arch *arch, Frame caller, Frame callee);

typedef enum { RELATION_NONE = 1, RELATION_SAME_FUNCTION, RELATION_CALLER } Relation;

/* How `other` is related to `own`. It is a caller if its function has, before that place, a call
 * that leads to the function of `own`. `arch` is NULL for an unknown processor. */
Relation call_relation(CallCheck *check, const Arch *arch, Frame own, Frame other);

/* A walk by frame pointers skips the caller of a function that makes no frame, as Go's systemstack
 * did until 1.21. Returns the skipped return address, as an offset, if exactly one fits between
 * `callee` and the next frame, `outer`; else 0. `inner` is what `callee` called, or zeros. */
u64 call_skipped_in_go(CallCheck *check, const Arch *arch, Frame outer, Frame callee, Frame inner);
