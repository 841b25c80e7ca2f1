#include "base/output_path.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

/* In a user namespace the system's files, such as /dev/stdout, are no longer root's. */
static bool is_callers(const struct stat *status)
{
    struct stat system;
    return file_owner_is_caller(status) ||
           (stat("/", &system) == 0 && system.st_uid == status->st_uid);
}

bool output_path_check(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ||
        S_ISCHR(status.st_mode) || is_callers(&status))
        return true;
    return fail(error, "%s is another user's %s (remove it, or give another name)", path,
                S_ISLNK(status.st_mode) ? "link" : "special file");
}

/* The owner is asked again, since a link may have been made just after the check. */
static bool is_callers_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && is_callers(&status);
}

int output_path_open(const char *path, int flags, GError **error)
{
    if (!output_path_check(path, error))
        return -1;
    flags |= O_WRONLY | O_CLOEXEC | O_NOCTTY | (is_callers_link(path) ? 0 : O_NOFOLLOW);
    const int fd = open(path, flags, 0666);
    if (fd < 0)
        error_set(error, "cannot write %s: %s", path, g_strerror(errno));
    return fd;
}

char *output_path_resolve(const char *path)
{
    return is_callers_link(path) ? realpath(path, NULL) : g_strdup(path);
}
