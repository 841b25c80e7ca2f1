/* Derives unwind rules from the instructions, for code without CFI, such as assembly or musl. */
#pragma once

#include "process/frame.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/instructions/effect.h"

typedef struct {
    const CfiRow *row; /* NULL unless the code proves it */
    bool never_returns;
} DerivedRules;

/* From what the code does between the frame and its return. */
DerivedRules derive_from_returns(const Arch *arch, Bytes file, Frame frame, Arena *arena);

/* From what the code has done since its function's start. `function` is empty if no symbol gives
 * its bounds. */
const CfiRow *derive_from_start(const Arch *arch, Bytes file, Frame frame, FileRange function,
                                Arena *arena);

/* The last instruction before an offset that changes a register, if it is near and no jump or call
 * comes between; else 0. */
u64 derive_last_change(const Arch *arch, Bytes file, u64 offset, u8 number);
/* Likewise, the first from an offset on that lowers the stack pointer. */
u64 derive_next_push(const Arch *arch, Bytes file, u64 offset);

/* Whether the function has stored its caller's stack pointer at its own. */
bool derive_has_back_chain(const Arch *arch, Bytes file, Frame frame, FileRange function);
