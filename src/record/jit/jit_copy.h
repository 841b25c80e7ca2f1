/* A copy of a JIT's map or dump that grows with it. One serves all the files of a series, and is
 * of use even if the recorder is killed. */
#pragma once

#include "base/build_id.h"
#include "perfdata/jit/jit_map_log.h"
#include "symbols/cache/cache_temp_file.h"

#include <sys/stat.h>

typedef struct {
    const char *cache; /* NULL: it is kept in memory */
    char *name;        /* the original's path in recordings */
    bool is_map;
    u64 started_at; /* of its process, since 1970 */

    BuildId id; /* that it is in the cache under; none until it is entered */
    CacheTempFile file;
    GByteArray *memory;
    u64 size;
    GError *error; /* why it has stopped growing */

    struct stat seen;
    u64 polled_at;
    u64 copied;          /* how much of the original it has, since that was last written over */
    GBytes *fingerprint; /* some of those bytes, which tell whether the original still starts so */
    bool is_mid_line, has_logged_mid_line;
} JitCopy;

JitCopy *jit_copy_new(const char *cache, const char *name, bool is_map, u64 started_at);
void jit_copy_free(JitCopy *copy);

/* Takes in what is new in `original`, which may be -1. True if there was any. A large dump takes
 * several calls. */
bool jit_copy_update(JitCopy *copy, int original);

/* For a map that is not empty: adds an entry that is not of its lines. */
void jit_copy_log(JitCopy *copy, const MapLogEntry *entry);

/* For a dump, whose writer has yet to write these bytes at that offset. */
void jit_copy_add_unflushed(JitCopy *copy, u64 offset, Bytes bytes);

/* Takes in all of it, for the end of a recording or of the process. */
void jit_copy_complete(JitCopy *copy, int original, bool has_exited);

/* Gives it a place in the cache, if it is not empty; and again if it has been removed since. */
void jit_copy_publish(JitCopy *copy);
