/* Keeping a binary that is being profiled, so that its names outlive the process and the file. */
#pragma once

#include "symbols/binary.h"

/* As recorded, or else that of its file. Never a stand-in. */
BuildId binary_build_id(const Binary *binary);

typedef struct {
    BuildId id; /* that it is kept under, which may be a stand-in; none if it is not at hand */
    const char *item; /* NULL unless it is in the cache */
    bool is_new, is_due;
} CacheResult;

/* Adds it to the build-id cache, unless it is there already or is not at hand. One that is over
 * `largest` is only said to be due. */
bool cache_binary(const Binary *binary, u64 largest, CacheResult *result, GError **error);
