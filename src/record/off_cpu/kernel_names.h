/* The names of the places in the kernel where threads sleep. All the unwinding threads of a
 * recording share them, and a name lasts as long as they do. */
#pragma once

#include "base/types.h"

typedef struct KernelNames KernelNames;

/* Reads the running kernel's symbols at once, if they are wanted. Reading them in the midst of a
 * recording would hold up its other work. */
KernelNames *kernel_names_new(bool wants_symbols);
void kernel_names_free(KernelNames *names);

/* Returns a lasting copy, without what the compiler adds, such as ".isra.0". */
const char *kernel_names_intern(KernelNames *names, const char *name);

/* The function at an offset in the kernel's own code; NULL if it is unknown. */
const char *kernel_names_function(KernelNames *names, u64 offset);
