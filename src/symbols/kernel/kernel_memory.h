/* A kernel's memory, from /proc/kcore or a copy of that. */
#pragma once

#include "base/types.h"

#include <gelf.h>

#define KERNEL_MEMORY "/proc/kcore"

/* At most `size` bytes, which end where the segment does; NULL if none can be read. Also gives the
 * file's header. */
GBytes *kernel_memory_read(const char *path, u64 address, u64 size, GElf_Ehdr *header);
