/* The kernel's list of its symbols, as text: lines of "address type name [module]". */
#pragma once

#include "base/cursor.h"

#define HOST_KALLSYMS "/proc/kallsyms"
/* The start of the kernel's code. Unlike _text, every architecture lists it. */
#define KERNEL_ANCHOR "_stext"
/* The prefix of BPF functions' symbols. Trampolines do not have it. */
#define BPF_PROGRAM_PREFIX "bpf_prog_"

typedef struct {
    u64 address;
    char type;
    Bytes name;
    Bytes module; /* with its brackets; empty for the kernel proper */
} KallsymsLine;

/* Steps over lines that do not parse; false at the end. */
bool kallsyms_next(Cursor *text, KallsymsLine *line);
/* Every KallsymsLine, by address. Aliases keep their order. */
GArray *kallsyms_sorted_lines(Bytes text);

/* The address of the running kernel's KERNEL_ANCHOR; 0 if addresses are hidden from this user. */
u64 kallsyms_host_text_start(void);
