/* The files that a process's descriptors stand for, as far as they are certain. */
#pragma once

#include "commands/trace/call.h"

#include <sys/types.h>

typedef GHashTable FdTable;

FdTable *fd_table_new(void);
FdTable *fd_table_copy(FdTable *descriptors);

/* Reads a running process's descriptors. `only_inherited` keeps those that survive an exec. */
FdTable *fd_table_of_process(pid_t pid, bool only_inherited);
/* Forgets the descriptors that name another file, or none, in `other`. */
void fd_table_keep_common(FdTable *descriptors, FdTable *other);

/* A GRefString, or NULL. */
char *fd_table_name(FdTable *descriptors, i32 fd);

/* close takes effect at its entry, since another thread can reuse the descriptor before it returns.
 */
void fd_table_apply_entry(FdTable *descriptors, const Call *call);
void fd_table_apply_exit(FdTable *descriptors, const Call *call);
void fd_table_apply_exec(FdTable *descriptors);
