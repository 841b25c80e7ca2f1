/* The kernel's list of its symbols, as text: lines of "address type name [module]". */
#pragma once

#include "base/cursor.h"

#define HOST_KALLSYMS "/proc/kallsyms"
/* The start of the kernel's code. Every architecture lists it, which is not so of _text. */
#define KERNEL_ANCHOR "_stext"
/* What the names of BPF programs' functions start with, and no trampoline's does. */
#define BPF_PROGRAM_PREFIX "bpf_prog_"

typedef struct {
    u64 address;
    char type;
    Bytes name;
    Bytes module; /* with its brackets; empty for the kernel proper */
} KallsymsLine;

/* Steps over lines that do not parse; false at the end. */
bool kallsyms_next(Cursor *text, KallsymsLine *line);

/* The running kernel's KERNEL_ANCHOR; 0 if that is hidden from this user. Reads only so far. */
u64 kallsyms_host_text_start(void);
