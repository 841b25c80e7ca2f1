/* The BPF programs that are loaded, which only CAP_SYS_ADMIN may list. */
#pragma once

#include "base/types.h"

typedef struct {
    u64 start;
    u32 size;
    char *name; /* as kallsyms has it */
} BpfFunction;

/* Returns an ascending array of int; NULL if the programs cannot be listed. */
GArray *bpf_program_ids(void);

/* Returns a program's compiled BpfFunctions: none if it is gone, or its addresses are hidden. Sets
 * `*has_trampoline` if the kernel calls programs of its type through a trampoline. */
GArray *bpf_program_functions(int id, bool *has_trampoline);
