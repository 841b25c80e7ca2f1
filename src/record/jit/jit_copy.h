/* A copy of a JIT's map or dump that grows with the original. One copy serves all the files of
 * --switch-output, and is usable even if the recorder is killed. */
#pragma once

#include "base/build_id.h"
#include "perfdata/jit/jit_map_log.h"
#include "symbols/cache/cache_temp_file.h"

#include <sys/stat.h>

typedef struct {
    const char *cache; /* NULL: the copy is kept in memory */
    char *name;        /* the original's path in recordings */
    bool is_map;
    pid_t pid;
    u64 started_at, start_since_boot; /* of that process */

    BuildId id; /* its id in the cache; empty until it is published */
    CacheTempFile file;
    GByteArray *memory;
    u64 size;
    GError *error; /* why the copy has stopped growing */

    struct stat seen;
    u64 polled_at;
    u64 copied;          /* bytes copied since the original was last rewritten */
    GBytes *fingerprint; /* some of those bytes, to detect that the original was rewritten */
    bool is_mid_line, has_logged_mid_line;
    bool is_superseded; /* the original is now another process's */
} JitCopy;

JitCopy *jit_copy_new(const char *cache, const char *name, bool is_map, pid_t pid);
void jit_copy_free(JitCopy *copy);

/* Copies what is new in `original`, which may be -1. True if there was any. A large dump takes
 * several calls. */
bool jit_copy_update(JitCopy *copy, int original);

/* For a map that is not empty: appends an entry to the copy's log. */
void jit_copy_log(JitCopy *copy, const MapLogEntry *entry);

/* For a dump: adds bytes that the JIT has buffered, and will write at `offset`. */
void jit_copy_add_unflushed(JitCopy *copy, u64 offset, Bytes bytes);

/* Copies all that is left, at the end of a recording or of the process. */
void jit_copy_complete(JitCopy *copy, int original, bool has_exited);

/* Links the copy into the cache, unless it is empty; and again if it has been removed since. */
void jit_copy_publish(JitCopy *copy);
