/* The places that a program's authors marked for tracing, with <sys/sdt.h>. */
#pragma once

#include "symbols/program/fetch_arg.h"
#include "symbols/program/program.h"

typedef struct {
    const char *provider, *name;
    const char *operands; /* in assembly, each as SIZE@OPERAND, with a negative size if signed */
    u64 address;
    u64 semaphore; /* 0, or a counter by which the program knows that it is being traced */
} SdtMarker;

GArray *sdt_markers_list(const Program *program);

/* An FetchArg for each operand. That of one which probes cannot read has a size of 0. */
GArray *sdt_marker_operands(const Program *program, const SdtMarker *marker);
