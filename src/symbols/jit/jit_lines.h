/* The source lines of a JIT dump, as the three sections of one DWARF 4 unit. */
#pragma once

#include "symbols/jit/jit_dump.h"

/* `end` is the offset after the last function. */
void jit_lines_pack(const JitDump *dump, u64 end, GByteArray *abbrev, GByteArray *info,
                    GByteArray *line);
