/* From a definition back to what a person would call its place. */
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

/* One for each ProbeDefinition. All are safe to print. */
GArray *probe_describe(const GPtrArray *definitions);
