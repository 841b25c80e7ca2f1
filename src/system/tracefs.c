#include "system/tracefs.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define USUAL_PLACE "/sys/kernel/tracing"

/* glibc wraps these system calls only since 2.36. */
static int mount_detached(void)
{
    auto_fd context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

int tracefs_open(GError **error)
{
    struct statfs status;
    bool is_mounted = statfs(USUAL_PLACE, &status) == 0 && status.f_type == TRACEFS_MAGIC;
    int root = is_mounted ? open(USUAL_PLACE, O_PATH | O_DIRECTORY | O_CLOEXEC) : mount_detached();
    if (root >= 0 && faccessat(root, "events", R_OK | X_OK, AT_EACCESS) == 0)
        return root;
    int cause = errno;
    fd_close(&root);
    if (cause != EPERM && cause != EACCES)
        error_set(error, error_kind(cause), "cannot open tracefs, which lists the tracepoints: %s",
                  g_strerror(cause));
    else
        error_set(
            error, ERROR_PERMISSION,
            "no permission to %s tracefs, which lists the tracepoints (run perch with sudo, or "
            "have root run: mount %s " USUAL_PLACE ")",
            is_mounted ? "read" : "mount",
            is_mounted ? "-o remount,mode=755,gid=YOUR_GROUP"
                       : "-t tracefs -o mode=755,gid=YOUR_GROUP none");
    return -1;
}

static bool has_content(const char *path)
{
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, &(char){0}, 1) == 1;
}

bool tracefs_hooks_functions(void)
{
    return has_content(USUAL_PLACE "/kprobe_events") ||
           has_content(USUAL_PLACE "/enabled_functions");
}

/* The names in a folder that match. Listing the system calls takes half a millisecond, so a plain
 * name is returned as it is, and may not exist. */
static GPtrArray *candidates_in(int tracefs, const char *folder, const char *pattern)
{
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    if (*pattern && !strpbrk(pattern, "*?[\\/.")) {
        g_ptr_array_add(names, g_strdup(pattern));
        return names;
    }
    g_autoptr(GPtrArray) all = file_list(tracefs, folder);
    FOR_EACH_POINTER(char, name, all)
        if (fnmatch(pattern, name, 0) == 0)
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

GPtrArray *tracefs_find_events(int tracefs, const char *systems, const char *names)
{
    GPtrArray *found = POINTERS_FREED_BY(g_free);
    g_autoptr(GPtrArray) system_list = candidates_in(tracefs, "events", systems);
    FOR_EACH_POINTER(char, system, system_list) {
        g_autofree char *folder = g_build_filename("events", system, NULL);
        g_autoptr(GPtrArray) name_list = candidates_in(tracefs, folder, names);
        FOR_EACH_POINTER(char, name, name_list) {
            g_autofree char *id = g_build_filename(folder, name, "id", NULL);
            if (faccessat(tracefs, id, F_OK, AT_EACCESS) == 0)
                g_ptr_array_add(found, g_strconcat(system, ":", name, NULL));
        }
    }
    return found;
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

char *tracefs_find_first(int tracefs, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, "|", -1);
    for (char **name = each; *name; name++) {
        g_autoptr(GBytes) id = tracefs_read_event_file(tracefs, *name, "id");
        if (id)
            return g_strdup(*name);
    }
    return NULL;
}
