/* Keeping a binary that is being profiled, so that its names outlive the process and the file. */
#pragma once

#include "binary/binary.h"

/* As recorded, or else that of its file. Never a stand-in. */
BuildId binary_build_id(const Binary *binary);

typedef struct {
    BuildId id; /* that it is in the cache under, which may be a stand-in; none if it is not */
    bool is_new;
} Keeping;

/* Adds it to the build-id cache, unless it is there already or is not at hand. */
bool binary_keep(const Binary *binary, Keeping *keeping, GError **error);

/* Whether the cache has a sound copy of that file of the build. */
bool build_is_cached(const char *root, const BuildId *id, const char *item);
