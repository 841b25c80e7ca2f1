/* SDT markers: the static probe points that a program defines with <sys/sdt.h>. */
#pragma once

#include "symbols/program/fetch_arg.h"
#include "symbols/program/program.h"

typedef struct {
    const char *provider, *name;
    const char *operands; /* in assembly, each as SIZE@OPERAND, with a negative size if signed */
    u64 address;
    u64 semaphore; /* 0, or a counter that tells the program that it is being traced */
} SdtMarker;

GArray *sdt_markers_list(const Program *program);

/* Returns a FetchArg for each operand. An operand that probes cannot read has a size of 0. */
GArray *sdt_marker_operands(const Program *program, const SdtMarker *marker);
