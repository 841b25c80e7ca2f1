/* Converts a jitdump to one ELF file, for readers that cannot read dumps. */
#pragma once

#include "base/build_id.h"
#include "symbols/jit/jitdump_index.h"

/* The file has each function at its offset, with its name and source lines. */
GBytes *jit_elf_pack(const JitdumpIndex *dump, BuildId *id);
