/* Source lines and inlined calls, from DWARF. A unit is read when an address in it is first asked
 * about. */
#pragma once

#include "binary/binary.h"
#include "binary/elf_file.h"

typedef struct DebugInfo DebugInfo;

/* NULL if `file` has no DWARF. */
DebugInfo *debug_info_open(const ElfFile *file, const Binary *binary, Detail detail);
void debug_info_free(DebugInfo *info);

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are. */
u32 debug_info_locate(DebugInfo *info, u64 address, Scope scopes[DEEPEST_INLINING]);
