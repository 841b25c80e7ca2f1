/* The running kernel's modules. */
#pragma once

#include "base/build_id.h"

/* Its strings are interned. */
typedef struct {
    const char *name;
    /* The code is at `start`. Since Linux 6.4 `size` also counts the data, which lies elsewhere. */
    u64 start, size;
    const char *path; /* of its .ko file; "[name]" if that is not known */
    BuildId build_id;
} Module;

/* Returns Modules, without paths or build ids; none if their addresses are hidden. */
GArray *modules_loaded(void);
/* Fills in the paths and build ids. */
void modules_identify(GArray *modules);

BuildId module_build_id(const char *name);
/* 0 if there is no such section. Only root may see where one starts. */
u64 module_section_start(const char *name, const char *section);
