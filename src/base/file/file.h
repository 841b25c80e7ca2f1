/* File descriptors, and reading, writing and listing files whose paths perch chose itself. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>
#include <unistd.h>

/* The program maps files (file_mapped.c), and libperch copies them (file_copied.c). */

/* Maps part of an open file; `offset` need not be aligned. Returns NULL, with errno, on failure.
 * The caller must check whether the file changes. */
GBytes *file_map_part(int fd, u64 offset, u64 size);
/* Fills `space`. False, with errno set, unless the file has that many bytes there. */
bool file_read_part(int fd, u64 offset, void *space, size_t size);
/* Maps a whole file, given its status. A change to it is logged to CHANGED_FILE_LOG. */
GBytes *file_map_whole(int fd, const char *path, struct stat *status);
/* Drops the pages of a file mapping from memory; they are read again on demand. Never pass other
 * memory, which this would zero. */
void file_release_pages(Bytes mapped);
/* Maps pages before they are read, as a prefetch of one that is not mapped does nothing. */
void file_populate_pages(Bytes mapped);
/* Reports a read that fell short of the file's known size, as a fault in its mapping would be. */
void file_note_shrunk(int fd);

/* The GLib log domain that reports a change to a mapped file. It logs at MESSAGE level as soon as
 * zeros are read in place of truncated bytes, and at INFO level when a changed file is unmapped. */
#define CHANGED_FILE_LOG "perch-changed-file"
#define FILE_HAS_CHANGED "shrank or changed while it was being read"

/* Reads until end of file, as files in /proc have no size. A NUL follows the bytes. */
GBytes *file_read_at(int folder, const char *path);
/* A small file's text, with surrounding white space stripped; NULL, with errno, on failure. */
char *file_read_text(int folder, const char *path);
char *file_read_textf(const char *path_format, ...) G_GNUC_PRINTF(1, 2);
/* The names in a folder, in version order; empty on failure. */
GPtrArray *file_list(int folder, const char *path);
/* A file without a name, in the temporary folder; -1 on failure. */
int file_open_temporary(GError **error);

/* False, with errno, if not everything was written. */
bool file_write_all(int fd, const void *data, size_t size);

static inline u64 timespec_ns(struct timespec time)
{
    return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_nsec;
}

/* perf's rule for files that decide what is shown: they belong to this user or to root. */
static inline bool file_owner_is_trusted(const struct stat *status)
{
    return status->st_uid == 0 || status->st_uid == geteuid();
}

/* Also accepts the user who ran sudo. */
bool file_owner_is_caller(const struct stat *status);

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Compares two stat results of one file. With `may_grow`, appending does not count as a change. */
static inline bool file_was_rewritten(const struct stat *before, const struct stat *now,
                                      bool may_grow)
{
    return now->st_size < before->st_size ||
           (!may_grow && timespec_ns(now->st_mtim) != timespec_ns(before->st_mtim));
}

#define NOT_OWNED "%s is not owned by the current user or root (use -f to read it anyway)"

static inline bool file_is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

typedef struct {
    char text[sizeof "/proc/self/fd/-2147483648"];
} FdPath;

static inline FdPath fd_path(int fd)
{
    FdPath path;
    g_snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Takes a descriptor out of an auto_fd, which then does not close it. */
static inline int fd_steal(int *fd)
{
    const int stolen = *fd;
    *fd = -1;
    return stolen;
}

static inline void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define auto_fd __attribute__((cleanup(fd_close))) int
