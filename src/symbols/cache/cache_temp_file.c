#include "symbols/cache/cache_temp_file.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define TEMP_PREFIX "perch-draft."

/* A writer locks its temporary file, so an unlocked one was left by a writer that was killed. */
static void remove_abandoned(const char *folder)
{
    auto_fd place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = file_list(place, ".");
    FOR_EACH_POINTER(char, name, names) {
        auto_fd fd = g_str_has_prefix(name, TEMP_PREFIX)
                         ? openat(place, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC)
                         : -1;
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlinkat(place, name, 0);
    }
}

bool cache_temp_file_open(CacheTempFile *temp, const char *folder, GError **error)
{
    *temp = (CacheTempFile){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
    /* An O_TMPFILE file can only be given a name through /proc. */
    if (temp->fd >= 0 && access(fd_path(temp->fd).text, F_OK) == 0)
        return true;
    fd_close(&temp->fd);
    remove_abandoned(folder);
    g_autofree char *path = g_build_filename(folder, TEMP_PREFIX "XXXXXX", NULL);
    if ((temp->fd = mkostemp(path, O_CLOEXEC)) < 0)
        return fail(error, error_kind(errno), "cannot write in %s: %s", folder, g_strerror(errno));
    flock(temp->fd, LOCK_EX);
    temp->path = g_steal_pointer(&path);
    return true;
}

bool cache_temp_file_place(CacheTempFile *temp, const char *path, GError **error)
{
    bool is_named = temp->path;
    if (!is_named) { /* linkat cannot replace a file */
        temp->path = g_strconcat(path, ".new", NULL);
        unlink(temp->path);
        is_named =
            !linkat(AT_FDCWD, fd_path(temp->fd).text, AT_FDCWD, temp->path, AT_SYMLINK_FOLLOW);
    }
    if (!is_named || rename(temp->path, path) != 0)
        return fail(error, error_kind(errno), "cannot make %s: %s", path, g_strerror(errno));
    g_clear_pointer(&temp->path, g_free);
    temp->is_placed = true;
    return true;
}

void cache_temp_file_clear(CacheTempFile *temp)
{
    if (temp->path)
        unlink(temp->path);
    g_clear_pointer(&temp->path, g_free);
    fd_close(&temp->fd);
}
