#include "base/file/untrusted_file.h"

#include "base/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

enum { MOST_IN_HOLES = 1 << 30, BLOCK_UNIT = 512 };

/* The fallback for openat2, which came with Linux 5.6. */
static int open_without_links(int root, const char *path, int flags)
{
    g_autofree char *inside = g_canonicalize_filename(path, "/");
    auto_fd folder = fcntl(root, F_DUPFD_CLOEXEC, 0);
    char *name = inside + strspn(inside, "/");
    for (char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        const int next = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        fd_close(&folder);
        if ((folder = next) < 0)
            return -1;
    }
    return openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC);
}

int file_open_in_root(int root, const char *path, int flags)
{
    struct open_how how = {.flags = (u64)flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    const int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return fd < 0 && (errno == ENOSYS || errno == EPERM) ? open_without_links(root, path, flags)
                                                         : fd;
}

int file_find(const char *path)
{
    const char *pid = g_str_has_prefix(path, "/proc/") ? path + strlen("/proc/") : "";
    const char *after_pid = pid + strspn(pid, "0123456789");
    if (!g_str_has_prefix(after_pid, "/root/"))
        return open(path, O_PATH | O_CLOEXEC);
    const char *inside = after_pid + strlen("/root");
    g_autofree char *root_path = g_strndup(path, (size_t)(inside - path));
    auto_fd root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : file_open_in_root(root, inside, O_PATH);
}

/* Files on these file systems look regular, but may be a device's registers. */
static bool is_kernel_interface(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

int file_open_regular(const char *path, struct stat *status)
{
    *status = (struct stat){0};
    auto_fd found = file_find(path);
    if (found < 0 || fstat(found, status) != 0)
        return -1;
    if (!S_ISREG(status->st_mode) || is_kernel_interface(found)) {
        errno = EINVAL;
        return -1;
    }
    /* The path may name another file by now, so reopen through /proc if that is mounted. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    const int fd = open(fd_path(found).text, flags);
    return fd < 0 && errno == ENOENT ? open(path, flags) : fd;
}

/* A huge sparse file costs nothing to make, but takes very long to hash or copy. */
static bool is_too_sparse(int fd, const struct stat *status)
{
    if (status->st_size - status->st_blocks * BLOCK_UNIT <= MOST_IN_HOLES)
        return false;
    /* A compressing file system also reports few blocks, so measure the holes. */
    off_t in_holes = 0;
    for (off_t at = 0, hole; in_holes <= MOST_IN_HOLES && at < status->st_size &&
                             (hole = lseek(fd, at, SEEK_HOLE)) >= 0;
         in_holes += at - hole) {
        at = lseek(fd, hole, SEEK_DATA);
        at = at > hole ? at : status->st_size;
    }
    return in_holes > MOST_IN_HOLES;
}

GBytes *file_map(const char *path, struct stat *status)
{
    auto_fd fd = file_open_regular(path, status);
    if (fd < 0)
        return NULL;
    if (is_too_sparse(fd, status)) {
        errno = EFBIG;
        return NULL;
    }
    return file_map_whole(fd, path, status);
}

GBytes *file_snapshot(GBytes *mapped, u64 most)
{
    const Bytes content = bytes_view(mapped);
    void *copy = content.data && content.size <= most ? g_try_malloc(content.size) : NULL;
    if (!copy)
        return mapped;
    memcpy(copy, content.data, content.size);
    g_bytes_unref(mapped);
    return g_bytes_new_take(copy, content.size);
}

u32 file_generation(const char *path)
{
    auto_fd fd = path ? file_open_regular(path, &(struct stat){0}) : -1;
    union {
        long declared;
        u32 written;
    } generation = {0};
    return ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 ? generation.written : 0;
}
