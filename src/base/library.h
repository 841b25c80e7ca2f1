/* Libraries that are loaded when they are needed, as linking them would slow every start. */
#pragma once

#include <dlfcn.h>

/* NULL if it is not installed. Loading it again is cheap. */
static inline void *library_load(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_NODELETE);
}

#define FIND(library, function) ((typeof(function) *)dlsym(library, #function))
