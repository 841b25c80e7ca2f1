/* Unwind rules for code that has none, such as assembly or musl, worked out from the code itself.
 */
#pragma once

#include "process/frame.h"
#include "unwind/arch/arch.h"

typedef struct {
    const CfiRow *row; /* NULL unless the code proves it */
    bool never_returns;
} DerivedRules;

/* By what it does from here until it returns. */
DerivedRules derive_from_returns(const Arch *arch, Bytes file, Frame frame, Arena *arena);

/* By what it has done since it was called. `function` is empty if no symbol gives its bounds. */
const CfiRow *derive_from_start(const Arch *arch, Bytes file, Frame frame, FileRange function,
                                Arena *arena);
