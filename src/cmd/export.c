#include "cmd/export.h"

#include "base/file.h"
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

bool export_open(Export *export, Invocation *invocation, const char *path, bool is_binary,
                 GError **error)
{
    *export = (Export){&invocation->terminal};
    if (str_equal(path, "-"))
        return !is_binary || !isatty(STDOUT_FILENO) ||
               fail(error, "this format is not for a terminal (give a file, or a pipe)");
    struct stat status;
    const bool exists = stat(path, &status) == 0, is_regular = !exists || S_ISREG(status.st_mode);
    if (exists && is_regular && is_recording(path))
        return fail(error, "%s is a recording, and would be lost (give another name)", path);

    /* It is the file that is to be replaced, and never a link to it. */
    export->path = (exists && is_regular ? realpath(path, NULL) : NULL) ?: g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(export->path);
    /* It is as private as a recording, unless its owner has shared the file that it replaces. */
    const int mode = exists && status.st_uid == geteuid() ? (int)status.st_mode & 0666 : 0600;
    if (is_regular)
        export->temporary =
            g_strdup_printf("%s/.perch-%08x%08x", folder, g_random_int(), g_random_int());
    /* A file without a name leaves nothing behind if perch is killed. NFS has no such thing. */
    int fd = is_regular ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                        : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    export->is_nameless = is_regular && fd >= 0;
    if (is_regular && fd < 0)
        fd = open(export->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0)
        return fail(error, "cannot create %s: %s", path, g_strerror(errno));

    export->own = (Terminal){.has_written = true, .fd = fd};
    export->terminal = &export->own;
    return true;
}

bool export_finish(Export *export, GError **error)
{
    if (export->terminal != &export->own)
        return true;
    int cause = export->own.write_error;
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", export->own.fd);
    if (!cause && export->is_nameless &&
        linkat(AT_FDCWD, own, AT_FDCWD, export->temporary, AT_SYMLINK_FOLLOW) != 0)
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
