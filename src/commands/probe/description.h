/* Describes a probe definition's place by function, offset and source line. */
#pragma once

#include "probe/definition.h"

typedef struct {
    const ProbeDefinition *definition;
    char *place;     /* such as "parse+12", or "malloc%return" */
    char *source;    /* "FILE:LINE", or NULL */
    char *file;      /* the program or the module; NULL for the kernel */
    char *arguments; /* their names, with spaces between */
} ProbeDescription;

/* Returns a ProbeDescription for each ProbeDefinition. */
GArray *probe_describe(const GArray *definitions);
