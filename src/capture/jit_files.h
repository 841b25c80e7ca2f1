/* A process's JIT map and dump, held open so that they can be read when it and its container are
 * gone. */
#pragma once

#include "binary/binary.h"
#include "format/record.h"

typedef struct {
    const Binary *code, *dump; /* each is NULL until it is mapped */
    pid_t pid, inner_pid;
    uid_t user;
    int folder, map_file, dump_file;
    u64 offered_size;
} JitFiles;

/* NULL if the process has gone already. */
JitFiles *jit_files_new(pid_t pid);
void jit_files_free(JitFiles *files);

/* Takes hold of the map, if there is one by now. */
void jit_files_look(JitFiles *files);
void jit_files_add_dump(JitFiles *files, const Binary *dump, const MmapRecord *mapping);

/* Whether code that is run from a file which is not ELF is a JIT's: that file is shared, or its
 * process has a map or a dump. */
bool jit_files_may_name(const MmapRecord *mapping, bool has_dump);

/* Maps the map or the dump; NULL if it is not held, or is larger than `most`. */
GBytes *jit_files_map(const JitFiles *files, const Binary *which, u64 most);

/* Gives the binaries what the files hold now, if that has changed. This frees Locations. */
void jit_files_offer(JitFiles *files);
