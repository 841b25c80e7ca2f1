#include "system/cgroup.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

/* The perf_event controller is in the cgroup v2 hierarchy, unless a v1 hierarchy has claimed it. */
static char *hierarchy_root(GError **error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *root = NULL;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if ((str_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
            (str_equal(mount->mnt_type, "cgroup2") && !root)) {
            g_free(root);
            root = g_strdup(mount->mnt_dir);
        }
    }
    if (mounts)
        endmntent(mounts);
    return root
               ?: fail_null(
                      error, ERROR_UNSUPPORTED,
                      "no cgroup hierarchy is mounted (mount -t cgroup2 none /sys/fs/cgroup)");
}

int cgroup_open(const char *name, GError **error)
{
    g_autofree char *root = hierarchy_root(error);
    if (!root)
        return -1;
    g_autofree char *path = g_build_filename(g_str_has_prefix(name, root) ? "" : root, name, NULL);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set(error, error_kind(errno),
                  "cannot open the cgroup %s: %s (/proc/PID/cgroup names a process's)", path,
                  g_strerror(errno));
    return fd;
}

static void add_matches(const char *root, const char *parent, const GRegex *pattern,
                        GPtrArray *names)
{
    g_autofree char *folder = g_build_filename(root, parent, NULL);
    g_autoptr(GPtrArray) entries = file_list(AT_FDCWD, folder);
    FOR_EACH_POINTER(char, entry, entries) {
        g_autofree char *name = g_build_filename(parent, entry, NULL),
                        *path = g_build_filename(folder, entry, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        if (g_regex_match(pattern, name, 0, NULL))
            g_ptr_array_add(names, g_strdup(name));
        add_matches(root, name, pattern, names);
    }
}

GPtrArray *cgroups_named(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(g_free);
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word; word++) {
        if (!strpbrk(*word, "[](){}|*+?^$")) {
            g_ptr_array_add(names, g_strdup(*word));
            continue;
        }
        g_autofree char *root = hierarchy_root(error);
        g_autoptr(GError) invalid = NULL;
        g_autoptr(GRegex) pattern = root ? g_regex_new(*word, G_REGEX_RAW, 0, &invalid) : NULL;
        if (!pattern)
            return invalid ? fail_null(error, ERROR_INVALID, "%s", invalid->message) : NULL;
        add_matches(root, "", pattern, names);
    }
    return names->len ? g_steal_pointer(&names)
                      : fail_null(error, ERROR_NOT_FOUND, "no cgroup matches '%s'", list);
}
