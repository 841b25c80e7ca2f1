/* The call that a return address follows. Places are offsets in the file. */
#pragma once

#include "base/types.h"

typedef struct {
    enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } kind;
    u64 target; /* of a direct one */
} CallInstruction;

/* `machine` is an EM_ number. Code that perch cannot read may always be an indirect call. */
CallInstruction call_before(Bytes file, unsigned machine, u64 offset);
