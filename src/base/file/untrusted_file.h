/* Files whose paths come from a recording, and so may name anything. */
#pragma once

#include "base/file/file.h"

/* Opens a path with O_PATH. Under /proc/PID/root, no link or ".." leads out of that root. */
int file_find(const char *path);
/* Opens what file_find finds, if it is a regular file: a FIFO would hang, and opening a device can
 * have side effects. `status` is zeroed if nothing is there. */
int file_open_regular(const char *path, struct stat *status);
/* Maps such a file. NULL, with errno, on failure: EFBIG if it has over 1 GiB of holes. */
GBytes *file_map(const char *path, struct stat *status);
/* Replaces a mapping, which changes if its file is overwritten, with a copy, unless it is larger
 * than `most`. */
GBytes *file_snapshot(GBytes *mapped, u64 most);
/* Makes the lost part of a truncated mapped file read as zeros, and logs that to CHANGED_FILE_LOG.
 * libperch does not have it. */
void file_survive_truncation(void);

/* Opens a path as a process with that root would, so that no link leads out of it. */
int file_open_in_root(int root, const char *path, int flags);

/* The inode's generation number, which distinguishes files that reuse an inode; 0 if unknown. */
u32 file_generation(const char *path);
