/* Copies a profiled binary into the cache, so that its names outlive the process and the file. */
#pragma once

#include "symbols/binary.h"

/* The recorded build id, or else that of the binary's file. Never a stand-in. */
BuildId binary_build_id(const Binary *binary);

typedef struct {
    BuildId id;       /* in the cache, perhaps a stand-in; empty if there is no file */
    const char *item; /* NULL unless the binary is in the cache */
    bool is_new, is_due;
} CacheResult;

/* Adds the binary to the build-id cache, unless it is already there or its file cannot be found. A
 * file larger than `largest` is not copied, and sets `is_due` instead. */
bool cache_binary(const Binary *binary, u64 largest, CacheResult *result, GError **error);
