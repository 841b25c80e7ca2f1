/*
 * The root folders of the processes in containers and chroots. A process may be gone before its
 * mappings are heard of. Its files are then sought where it, or an ancestor, was last seen.
 */
#pragma once

#include "perfdata/record.h"
#include "record/binaries/containers.h"
#include "symbols/binary.h"

typedef struct RootDirs RootDirs;

/* `containers` may be NULL. */
RootDirs *root_dirs_new(Containers *containers);
void root_dirs_free(RootDirs *roots);

/* For when the binaries that have been sought are no more. */
void root_dirs_forget_binaries(RootDirs *roots);

/* For each record of a process, as it may have changed its root since the last. */
void root_dirs_update(RootDirs *roots, pid_t pid);
void root_dirs_handle_fork(RootDirs *roots, pid_t pid, pid_t parent);
void root_dirs_handle_exit(RootDirs *roots, pid_t pid);
/* Lets go of the containers whose processes have gone. */
void root_dirs_end_round(RootDirs *roots);

/* An O_PATH descriptor of the file that a process, now gone, may have mapped; -1 if there are no
 * more. `*tried` starts at 0. A `binary`, unless NULL, is sought only once in each place. */
int root_dirs_find(RootDirs *roots, const Binary *binary, const MmapRecord *mapping,
                   unsigned *tried);
