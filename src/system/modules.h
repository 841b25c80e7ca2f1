/* The running kernel's modules. */
#pragma once

#include "base/build_id.h"

/* Its strings are interned. */
typedef struct {
    const char *name;
    /* Its code is first. Since Linux 6.4 the size also counts its data, which lies elsewhere. */
    u64 start, size;
    const char *path; /* of its .ko file; "[name]" if that is not known */
    BuildId build_id;
} Module;

/* Returns Modules, without paths or build ids; none if their addresses are hidden. */
GArray *modules_loaded(void);
/* Gives them their paths and build ids. */
void modules_identify(GArray *modules);

BuildId module_build_id(const char *name);
