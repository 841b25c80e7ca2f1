/* A JIT dump as one ELF file, for readers that know nothing of dumps. */
#pragma once

#include "base/build_id.h"
#include "symbols/jit/jit_dump.h"

/* It has each function at its offset, with its name and lines. */
GBytes *jit_elf_pack(const JitDump *dump, BuildId *id);
