#include "cmd/export.h"

#include "base/file.h"
#include "base/output_path.h"
#include "format/bundle.h"
#include "format/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_recording(const char *path)
{
    g_autoptr(Reader) reader = reader_open(path, true, NULL);
    g_autoptr(Bundle) bundle = !reader && bundle_is_at(path) ? bundle_open(path, NULL) : NULL;
    return reader || bundle;
}

/* A file without a name leaves nothing behind if perch is killed. NFS has no such thing, and
 * only /proc can name one later. */
static int open_temporary(Export *export, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(export->path);
    export->temporary =
        g_strdup_printf("%s/.perch-%08x%08x", folder, g_random_int(), g_random_int());
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    export->is_nameless = fd >= 0 && access(fd_path(fd).text, F_OK) == 0;
    if (!export->is_nameless) {
        fd_close(&fd);
        fd = open(export->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    }
    if (fd < 0)
        error_set(error, "cannot create %s: %s", export->path, g_strerror(errno));
    return fd;
}

bool export_open(Export *export, Invocation *invocation, const char *path, bool is_binary,
                 GError **error)
{
    *export = (Export){&invocation->terminal};
    if (str_equal(path, "-"))
        return !is_binary || !isatty(STDOUT_FILENO) ||
               fail(error, "this format is not for a terminal (give a file, or a pipe)");
    struct stat status;
    const bool exists = stat(path, &status) == 0, is_regular = !exists || S_ISREG(status.st_mode);
    if (!output_path_check(path, error))
        return false;
    if (exists && is_regular && is_recording(path))
        return fail(error, "%s is a recording, and would be lost (give another name)", path);

    export->path = (is_regular ? output_path_resolve(path) : NULL) ?: g_strdup(path);
    /* It is as private as a recording, unless its owner has shared the file that it replaces. */
    const int mode = exists && status.st_uid == geteuid() ? (int)status.st_mode & 0666 : 0600;
    const int fd =
        is_regular ? open_temporary(export, mode, error) : output_path_open(path, 0, error);
    if (fd < 0)
        return false;
    export->own = (Terminal){.has_written = true, .fd = fd};
    export->terminal = &export->own;
    return true;
}

bool export_finish(Export *export, GError **error)
{
    if (export->terminal != &export->own)
        return true;
    int cause = export->own.write_error;
    if (!cause && export->is_nameless &&
        linkat(AT_FDCWD, fd_path(export->own.fd).text, AT_FDCWD, export->temporary,
               AT_SYMLINK_FOLLOW) != 0)
        cause = errno;
    if (!cause && export->temporary && rename(export->temporary, export->path) != 0)
        cause = errno;
    if (cause && cause != EPIPE)
        return fail(error, "cannot write %s: %s", export->path, g_strerror(cause));
    g_clear_pointer(&export->temporary, g_free);
    return true;
}

void export_clear(Export *export)
{
    if (export->terminal == &export->own)
        fd_close(&export->own.fd);
    if (export->temporary)
        unlink(export->temporary);
    g_clear_pointer(&export->temporary, g_free);
    g_clear_pointer(&export->path, g_free);
}
