/* Kernel probes that copy what a system call's arguments point at. */
#pragma once

#include "events/selection.h"

typedef enum {
    COPY_PATHS,
    COPY_WRITTEN,
    COPY_SENT,
    COPY_READ,
    COPY_STATUS,
    COPY_GIVEN_ADDRESS,
    COPY_RETURNED_ADDRESS,
    COPY_KINDS
} CopyKind;

/* Adds the probe to the selection's temporary ones, and returns its event. NULL if this kernel
 * cannot have it. */
char *copy_probe_add(Selection *selection, int tracefs, CopyKind kind);
