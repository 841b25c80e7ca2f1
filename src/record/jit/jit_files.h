/* A process's JIT map and dump, held open so that they can be read after the process and its
 * container are gone. */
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

/* Opens the map, if it exists by now. */
void jit_files_find_map(JitFiles *files);
void jit_files_add_dump(JitFiles *files, const MmapRecord *mapping);

/* If the mapping is of a jitdump file, stores the clock offset of the process's time namespace in
 * its file offset, where readers look for it, and returns true. */
bool jit_files_mark_dump(MmapRecord *mapping);

/* An executable mapping of a file that is not ELF holds JIT code if it is shared, or its process
 * has a map or a dump. If so, flags it for readers and returns true. */
bool jit_files_mark_code(MmapRecord *mapping, bool has_dump);
