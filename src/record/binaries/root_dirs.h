/*
 * The root folders of the processes in containers and chroots. A process may exit before its mmap
 * records are handled. Its files are then looked for under the last known root of the process or of
 * an ancestor.
 */
#pragma once

#include "perfdata/record.h"
#include "record/binaries/containers.h"
#include "symbols/binary.h"

typedef struct RootDirs RootDirs;

/* `containers` may be NULL. */
RootDirs *root_dirs_new(Containers *containers);
void root_dirs_free(RootDirs *roots);

/* Call it when binaries that were looked for have been freed. */
void root_dirs_forget_binaries(RootDirs *roots);

/* Call it for each record of a process, which may have changed its root since the last. */
void root_dirs_update(RootDirs *roots, pid_t pid);
void root_dirs_handle_fork(RootDirs *roots, pid_t pid, pid_t parent);
void root_dirs_handle_exit(RootDirs *roots, pid_t pid);
/* Releases the containers whose processes have exited. */
void root_dirs_end_round(RootDirs *roots);

/* An O_PATH descriptor of the next file that an exited process may have mapped; -1 if there are no
 * more. `*tried` starts at 0. A `binary`, unless NULL, is looked for only once under each root. */
int root_dirs_find(RootDirs *roots, const Binary *binary, const MmapRecord *mapping,
                   unsigned *tried);
