/* Libraries that are loaded when they are needed, as linking them would slow every start. */
#pragma once

#include <dlfcn.h>

/* ZYDIS_LIBRARY comes from the build, and is NULL unless HAS_ZYDIS. */
#define ARCHIVE_LIBRARY "libarchive.so.13"
#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"
#define IPT_LIBRARY "libipt.so.2"
#define OPENCSD_LIBRARY "libopencsd_c_api.so.1"
#define PFM_LIBRARY "libpfm.so.4"
#define SECCOMP_LIBRARY "libseccomp.so.2"

/* NULL if it is not installed. Loading it again is cheap. */
static inline void *library_load(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_NODELETE);
}

#define FIND(library, function) ((typeof(function) *)dlsym(library, #function))

/* For functions that are called often. Given a list of them, the first makes a struct's members,
 * and the second goes on with a condition that sets those of `functions` from `library`. */
#define LIBRARY_MEMBER(function) typeof(function) *function;
#define AND_LIBRARY_FINDS(function) &&(functions->function = FIND(library, function))
