/* Names for the code that a process makes as it runs, from its map or its dump. */
#pragma once

#include "binary/binary.h"
#include "binary/jit_dump.h"

/* Tells a process's JIT code of its dump. Returns the dump's JitPlacements, if their times can be
 * set beside the samples'. Otherwise NULL, and `code` takes from it what names it can. */
const GArray *jit_adopt_dump(const Binary *code, const Binary *dump);

/* The contents of a dump that an address has been located in. */
const JitDump *jit_dump_of(const Binary *dump);

/* The instructions at an offset, from a dump or, while recording, from the process. May be NULL. */
GBytes *jit_code_at(const Binary *binary, u64 offset, size_t size);

/* The rest is for binary.c. */

void jit_read_map(const Binary *code);

/* NULL unless the dump's times are of no use, and it has something to say of the address. */
const Location *jit_locate_untimed(const Binary *dump, u64 address);
const char *jit_why_unnamed(const Binary *code);
