#include "system/tracefs.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#define USUAL_PLACE "/sys/kernel/tracing"

static int mount_detached(void)
{
    auto_fd context = fsopen("tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

int tracefs_open(GError **error)
{
    struct statfs status;
    bool is_mounted = statfs(USUAL_PLACE, &status) == 0 && status.f_type == TRACEFS_MAGIC;
    int root = is_mounted ? open(USUAL_PLACE, O_PATH | O_DIRECTORY | O_CLOEXEC) : mount_detached();
    if (root < 0)
        error_set(error, "cannot %s tracefs, which lists the tracepoints: %s%s",
                  is_mounted ? "open" : "mount", g_strerror(errno),
                  errno == EPERM || errno == EACCES ? " (run perch as root)" : "");
    return root;
}

GBytes *tracefs_read_event_file(int tracefs, const char *tracepoint, const char *file)
{
    if (strpbrk(tracepoint, "/.")) {
        errno = ENOENT;
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("events/%s/%s", tracepoint, file);
    return file_read_at(tracefs, g_strdelimit(path, ":", '/'));
}
