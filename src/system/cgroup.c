#include "system/cgroup.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

/* The perf_event controller is in the unified hierarchy, unless an old-style one has claimed it. */
static char *hierarchy_root(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return NULL;
    char *root = NULL;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if ((str_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
            (str_equal(mount->mnt_type, "cgroup2") && !root)) {
            g_free(root);
            root = g_strdup(mount->mnt_dir);
        }
    }
    endmntent(mounts);
    return root;
}

int cgroup_open(const char *name, GError **error)
{
    g_autofree char *root = hierarchy_root();
    if (!root) {
        error_set(error, "no cgroup hierarchy is mounted (mount -t cgroup2 none /sys/fs/cgroup)");
        return -1;
    }
    g_autofree char *path = g_build_filename(g_str_has_prefix(name, root) ? "" : root, name, NULL);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set(error, "cannot open the cgroup %s: %s (/proc/PID/cgroup names a process's)", path,
                  g_strerror(errno));
    return fd;
}
