/* libperch's way to read large files: copied. A mapped one that shrinks raises SIGBUS, and a
 * library may not handle signals. */
#include "base/file/file.h"

#include <errno.h>

enum { MOST_ATTEMPTS = 3 };

GBytes *file_map_part(int fd, u64 offset, u64 size)
{
    g_autofree u8 *copy = size <= G_MAXSSIZE ? g_try_malloc(size) : NULL;
    if (size && !copy) {
        errno = ENOMEM;
        return NULL;
    }
    return file_read_part(fd, offset, copy, size) ? g_bytes_new_take(g_steal_pointer(&copy), size)
                                                  : NULL;
}

/* A file that is rewritten during the copy is read again, so that the copy is of one version. */
GBytes *file_map_whole(int fd, G_GNUC_UNUSED const char *path, struct stat *status)
{
    const off_t allowed = status->st_size;
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const struct stat before = *status;
        g_autoptr(GBytes) copy = file_map_part(fd, 0, (u64)MIN(before.st_size, allowed));
        if ((!copy && errno != ENODATA) || fstat(fd, status) != 0)
            return NULL;
        if (copy && !file_was_rewritten(&before, status, status->st_size > before.st_size))
            return g_steal_pointer(&copy);
    }
    errno = ENODATA;
    return NULL;
}

void file_populate_pages(G_GNUC_UNUSED Bytes mapped)
{
}

void file_release_pages(G_GNUC_UNUSED Bytes mapped)
{
}

void file_note_shrunk(G_GNUC_UNUSED int fd)
{
}
