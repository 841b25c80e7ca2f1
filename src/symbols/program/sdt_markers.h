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

#define SDT_PREFIX "sdt_"

/* `file` may be NULL. */
GArray *sdt_markers_list(const ElfFile *file);

/* "sdt_PROVIDER:NAME" */
char *sdt_marker_event_name(const SdtMarker *marker);
/* Whether a shell pattern fits such a name; the pattern may leave out "sdt_", or the provider. */
bool sdt_event_is_named(const char *event, const char *pattern);

/* Returns a FetchArg for each operand. An operand that probes cannot read has a size of 0. */
GArray *sdt_marker_operands(const Program *program, const SdtMarker *marker);
