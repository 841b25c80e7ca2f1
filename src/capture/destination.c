#include "capture/destination.h"

#include "base/error.h"
#include "base/file.h"
#include "base/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static bool open_standard_output(Destination *destination, GError **error)
{
    *destination = (Destination){g_strdup("standard output"),
                                 .fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), .form = FORM_PIPE};
    if (destination->fd < 0)
        return fail(error, "cannot write to standard output: %s", g_strerror(errno));
    return !isatty(destination->fd) || fail(error, "a recording is not for a terminal (pipe it "
                                                   "into 'perch report', or give -o a file)");
}

/* Programs that collect rotated files take whatever is called NAME.something. */
static char *hidden_template(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_build_filename(folder, ".perch-XXXXXX", NULL);
}

bool destination_open(Destination *destination, const char *path, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    *destination = (Destination){.fd = -1, .is_regular = !exists || S_ISREG(status.st_mode)};
    if (str_equal(path, "-"))
        return open_standard_output(destination, error);
    if (!output_path_check(path, error))
        return false;
    if (exists && S_ISFIFO(status.st_mode))
        destination->form = FORM_PIPE;
    /* It is the file that is to be replaced, and never a link to it, such as /dev/stdout. */
    destination->path = destination->is_regular ? output_path_resolve(path) : g_strdup(path);
    if (!destination->path)
        return fail(error, "cannot follow the link %s: %s", path, g_strerror(errno));
    if (!destination->is_regular)
        return (destination->fd = output_path_open(path, 0, error)) >= 0;
    g_autofree char *temporary = hidden_template(destination->path);
    destination->fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    if (destination->fd < 0)
        return fail(error, "cannot create %s: %s", path, g_strerror(errno));
    destination->temporary = g_steal_pointer(&temporary);
    return true;
}

bool destination_commit(Destination *destination, GError **error)
{
    if (!destination->temporary)
        return true;
    struct stat status;
    g_autofree char *old = g_strconcat(destination->path, ".old", NULL);
    if (stat(destination->path, &status) == 0 && status.st_size &&
        rename(destination->path, old) != 0)
        return fail(error, "cannot keep the earlier %s as %s: %s", destination->path, old,
                    g_strerror(errno));
    if (rename(destination->temporary, destination->path) != 0)
        return fail(error, "cannot create %s: %s", destination->path, g_strerror(errno));
    g_clear_pointer(&destination->temporary, g_free);
    return true;
}

void destination_clear(Destination *destination)
{
    if (destination->temporary)
        unlink(destination->temporary);
    g_clear_pointer(&destination->temporary, g_free);
    g_clear_pointer(&destination->path, g_free);
    fd_close(&destination->fd);
}
