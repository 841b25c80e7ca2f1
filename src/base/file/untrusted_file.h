/* Files whose paths come from a recording, and so may name anything. */
#pragma once

#include "base/file/file.h"

/* A descriptor that only names the file (O_PATH). No link or ".." leads out of /proc/PID/root. */
int file_find(const char *path);
/* Opens what file_find finds, if it is a regular file: a FIFO would hang, and a device might act.
 * `status` is zeros if nothing is there. */
int file_open_regular(const char *path, struct stat *status);
/* Maps such a file. NULL, with errno, on failure: EFBIG if it has over 1 GiB of holes. */
GBytes *file_map(const char *path, struct stat *status);
/* Trades a mapping, which changes if its file is written over, for a copy of up to `most`. */
GBytes *file_snapshot(GBytes *mapped, u64 most);
/* Makes a mapped file that someone shortens read as zeros, and tells
 * CHANGED_FILE_LOG. Only the program has it. */
void file_survive_truncation(void);

/* Opens a path as a process with that root would, so that no link leads out of it. */
int file_open_in_root(int root, const char *path, int flags);

/* What tells apart the files that have had one inode number; 0 if that is not known. */
u32 file_generation(const char *path);
