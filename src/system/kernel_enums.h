/* The names of the values of the running kernel's enums, from its BTF. */
#pragma once

#include "base/types.h"

typedef struct KernelEnums KernelEnums;

/* Nothing is read until a name is asked for. */
KernelEnums *kernel_enums_new(void);
void kernel_enums_free(KernelEnums *enums);

/* NULL if the kernel has no BTF, no single enum with that tag, or no such value in it. */
const char *kernel_enums_name(KernelEnums *enums, const char *tag, u64 value);
