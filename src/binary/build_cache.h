/* perf's store of profiled binaries by build id, normally ~/.debug. Both tools read and add to it.
 */
#pragma once

#include "base/build_id.h"

#define CACHED_ELF "elf"
#define CACHED_DEBUG "debug"
#define CACHED_KALLSYMS "kallsyms"
#define CACHED_VDSO "vdso"

char *build_cache_root(void);

/* Where the `item` of a build would be. With a NULL item, the entry itself: once, that was the
 * file. */
char *build_cache_path(const char *root, const BuildId *id, const char *item);

/* `name` is the binary's path in recordings. `original`, if not NULL, is a file to link to in place
 * of a copy. */
bool build_cache_add(const char *root, const BuildId *id, const char *name, const char *item,
                     Bytes content, const char *original, GError **error);
