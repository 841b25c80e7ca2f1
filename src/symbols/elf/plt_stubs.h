/* Decodes PLT stubs, for the processors where a stub may start at any multiple of four bytes. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct {
    u64 size; /* 0 if there is no stub */
    u64 slot; /* the address of the pointer that it jumps through */
} PltStub;

/* Reads the stub at the start of `code`, which is at `address`. */
typedef PltStub PltStubReader(const ElfFile *file, Bytes code, u64 address);

/* NULL for x86, and for a processor that perch does not know. */
PltStubReader *plt_stub_reader(unsigned machine);
