#include "symbols/cache/cache_temp_file.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#define DRAFT_PREFIX "perch-draft."

/* A writer locks its draft, so one that is not locked was left by a writer that was killed. */
static void remove_abandoned(const char *folder)
{
    auto_fd place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = file_list(place, ".");
    FOR_EACH_POINTER(char, name, names) {
        auto_fd fd = g_str_has_prefix(name, DRAFT_PREFIX)
                         ? openat(place, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC)
                         : -1;
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlinkat(place, name, 0);
    }
}

bool cache_temp_file_open(CacheTempFile *draft, const char *folder, GError **error)
{
    *draft = (CacheTempFile){open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
    /* A nameless file gets its name through /proc. */
    if (draft->fd >= 0 && access(fd_path(draft->fd).text, F_OK) == 0)
        return true;
    fd_close(&draft->fd);
    remove_abandoned(folder);
    g_autofree char *path = g_build_filename(folder, DRAFT_PREFIX "XXXXXX", NULL);
    if ((draft->fd = mkostemp(path, O_CLOEXEC)) < 0)
        return fail(error, error_kind(errno), "cannot write in %s: %s", folder, g_strerror(errno));
    flock(draft->fd, LOCK_EX);
    draft->path = g_steal_pointer(&path);
    return true;
}

bool cache_temp_file_place(CacheTempFile *draft, const char *path, GError **error)
{
    if (!draft->path) { /* linkat replaces nothing */
        draft->path = g_strconcat(path, ".new", NULL);
        unlink(draft->path);
        if (linkat(AT_FDCWD, fd_path(draft->fd).text, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW))
            return fail(error, error_kind(errno), "cannot make %s: %s", path, g_strerror(errno));
    }
    if (rename(draft->path, path) != 0)
        return fail(error, error_kind(errno), "cannot make %s: %s", path, g_strerror(errno));
    g_clear_pointer(&draft->path, g_free);
    draft->is_placed = true;
    return true;
}

void cache_temp_file_clear(CacheTempFile *draft)
{
    if (draft->path)
        unlink(draft->path);
    g_clear_pointer(&draft->path, g_free);
    fd_close(&draft->fd);
}
