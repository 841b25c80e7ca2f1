/* Caches a binary that the user names, for `perch buildid-cache`. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Adds the file, and exempts it from trimming. With `replaces`, it replaces any cached copy. */
bool cache_named_file(const char *root, const char *path, bool replaces, BuildId *id,
                      GError **error);
bool named_file_build_id(const char *path, BuildId *id, GError **error);
