/* Descriptors, and reading, writing and listing what perch itself names. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>
#include <unistd.h>

/* The program maps files (file_mapped.c), and libperch copies them (file_copied.c). */

/* Part of an open file; `offset` need not be aligned. NULL, with errno, on failure. The caller must
 * find out whether the file has changed. */
GBytes *file_map_part(int fd, u64 offset, size_t size);
/* All of one whose status is known. See CHANGED_FILE_LOG. */
GBytes *file_map_whole(int fd, const char *path, struct stat *status);
/* Gives up the memory of some of those bytes, if they can come back from the file. It would wipe
 * any other memory. */
void file_release_pages(Bytes mapped);

/* The domain of GLib's log that tells of a mapped file that has changed: as a message, as soon as
 * zeros are read in place of what it has lost; and as information, when a whole one is unmapped. */
#define CHANGED_FILE_LOG "perch-changed-file"
#define FILE_HAS_CHANGED "shrank or changed while it was being read"

/* Reads to the end, which is all that files in /proc allow. A NUL follows the bytes. */
GBytes *file_read_at(int folder, const char *path);
/* A small file's text, less the space around it; NULL, with errno, on failure. */
char *file_read_text(int folder, const char *path);
/* The names in a folder, in order, with numbers compared as numbers; none on failure. */
GPtrArray *file_list(int folder, const char *path);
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

/* The same, or to whoever ran sudo. */
bool file_owner_is_caller(const struct stat *status);

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Of two looks at one file. Adding to a file that `may_grow` changes nothing that was there. */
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

static inline void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define auto_fd __attribute__((cleanup(fd_close))) int
