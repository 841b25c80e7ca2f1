/* Tells the kernel how memory will be used. */
#pragma once

#include "base/types.h"

/* madvise, for memory that need not start at a page. */
void memory_advise(Bytes memory, int advice);

/* Gets the pages of new memory in one call. A fault for each costs more, and a page that is read
 * before it is written takes two. */
void memory_populate(void *memory, size_t size);

/* As g_malloc0_n, and populated. Free it with g_free. */
void *memory_new_populated(size_t count, size_t item_size);
