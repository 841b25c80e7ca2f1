/* The files that a process's descriptors stand for, as far as they are certain. */
#pragma once

#include "commands/trace/call.h"

#include <sys/types.h>

typedef GHashTable FdTable;

FdTable *fd_table_new(void);
FdTable *fd_table_copy(FdTable *descriptors);

/* Those that a running process has now. With `only_inherited`, those that outlast an exec. */
FdTable *fd_table_of_process(pid_t pid, bool only_inherited);
/* Forgets those that are not the same in `other`. */
void fd_table_keep_common(FdTable *descriptors, FdTable *other);

/* A GRefString, or NULL. */
char *fd_table_name(FdTable *descriptors, i32 fd);

/* A descriptor is free for another thread before its closing ends. */
void fd_table_note_start(FdTable *descriptors, const Call *call);
void fd_table_note_end(FdTable *descriptors, const Call *call);
void fd_table_note_exec(FdTable *descriptors);
