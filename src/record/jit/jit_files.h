/* A process's JIT map and dump, held open so that they can be read when it and its container are
 * gone. */
#pragma once

#include "perfdata/record.h"

#include <sys/types.h>

typedef struct {
    pid_t pid, inner_pid;
    uid_t user;
    int folder, map_file, dump_file;
} JitFiles;

/* False if the process has gone already. */
bool jit_files_open(JitFiles *files, pid_t pid);
void jit_files_close(JitFiles *files);

/* Takes hold of the map, if there is one by now. */
void jit_files_find_map(JitFiles *files);
void jit_files_add_dump(JitFiles *files, const MmapRecord *mapping);

/* If the mapping is of a jitdump file, stores the offset of its process's time namespace as its
 * file offset, where readers look for that, and is true. */
bool jit_files_mark_dump(MmapRecord *mapping);

/* Whether code that is run from a file which is not ELF is a JIT's: that file is shared, or its
 * process has a map or a dump. */
bool jit_files_is_jit_mapping(const MmapRecord *mapping, bool has_dump);
