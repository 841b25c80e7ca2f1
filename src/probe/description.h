/* Describes a probe definition's place by function, offset and source line. */
#pragma once

#include "probe/definition.h"

typedef struct {
    char *name;       /* "GROUP:EVENT" */
    char *place;      /* such as "parse+12", or "malloc%return" */
    char *source;     /* "FILE:LINE", or NULL */
    char *file;       /* the program or the module; NULL for the kernel */
    char *arguments;  /* their names, with spaces between */
    char *definition; /* as the kernel lists it; not escaped */
} ProbeDescription;

/* Returns a ProbeDescription for each ProbeDefinition. */
GArray *probe_describe(const GPtrArray *definitions);
