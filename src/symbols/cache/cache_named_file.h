/* A binary that a user names for the build-id cache. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Adds it for good. With `replaces`, it takes the place of the build's earlier file. */
bool cache_named_file(const char *root, const char *path, bool replaces, BuildId *id,
                      GError **error);
bool named_file_build_id(const char *path, BuildId *id, GError **error);
