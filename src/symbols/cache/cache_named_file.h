/* Caches what the user names, for `buildid-cache` and `archive --unpack`. All of it is exempt from
 * trimming. */
#pragma once

#include "base/error.h"
#include "perfdata/archive/cached_file.h"

/* Adds the ELF file at `path` as `name`. With `replaces`, it replaces any cached copy. */
bool cache_named_file(const char *root, const char *path, const char *name, bool replaces,
                      BuildId *id, GError **error);
bool named_file_build_id(const char *path, BuildId *id, GError **error);

typedef enum { IMPORT_FAILED, IMPORT_ADDED, IMPORT_PRESENT, IMPORT_UNSUITED } ImportResult;

/* Adds a file of an archive or a recording, unless the cache has it. It is unsuited if only
 * archives have such items, or if it is not of the build that it claims. */
ImportResult cache_import(const char *root, const CachedFile *file, GError **error);
