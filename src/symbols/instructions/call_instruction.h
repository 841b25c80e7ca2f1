/* Decodes the call before a return address. Positions are file offsets. */
#pragma once

#include "base/types.h"

typedef struct {
    enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } kind;
    u64 target; /* of a direct call */
} CallInstruction;

/* `machine` is an EM_ number. For a machine that perch cannot decode, the result is
 * CALL_INDIRECT. */
CallInstruction call_before(Bytes file, unsigned machine, u64 offset);
