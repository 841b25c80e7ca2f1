/* Finds the tables that Go's runtime uses for its own tracebacks. Stripping never removes them. */
#pragma once

#include "symbols/elf/elf_file.h"

/* What perch needs of the runtime's moduledata. */
typedef struct {
    Bytes pclntab;    /* from its header to the end of its segment */
    u64 text, max_pc; /* the bounds of its functions' addresses */
    /* Later fields of moduledata. Which one points at the inline trees depends on Go's version. */
    u64 later_fields[16];
} GoModule;

/* The magic numbers of the layouts that perch reads. */
#define GO_PCLNTAB_1_18 0xfffffff0
#define GO_PCLNTAB_1_20 0xfffffff1

bool go_linked(const ElfFile *file);

/* False unless the file was linked by Go 1.18 or later. */
bool go_module_find(const ElfFile *file, GoModule *module);
