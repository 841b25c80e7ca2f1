#include "capture/jit_files.h"

#include "base/file.h"
#include "binary/jit.h"
#include "system/process.h"

#include <fcntl.h>

enum { LARGEST_IN_MEMORY = 256 << 20 };

static int open_root(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The process chooses what is at these paths, and must not have perch copy another user's file. So
 * they are opened as mere paths, and read only if they pass. */
static int accept_file(const JitFiles *files, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != files->user && !file_owner_is_trusted(&status)))
        fd_close(&fd);
    return fd;
}

/* Its /tmp is held too, since a JVM may write its map only as it exits. */
JitFiles *jit_files_new(pid_t pid)
{
    ThreadStatus status;
    auto_fd root = open_root(pid);
    if (root < 0 || !thread_status(pid, &status))
        return NULL;
    JitFiles *files = g_new(JitFiles, 1);
    *files = (JitFiles){NULL,        NULL,
                        pid,         status.inner_pid,
                        status.user, file_open_in_root(root, "/tmp", O_PATH | O_DIRECTORY),
                        -1,          -1};
    jit_files_look(files);
    return files;
}

void jit_files_free(JitFiles *files)
{
    fd_close(&files->folder);
    fd_close(&files->map_file);
    fd_close(&files->dump_file);
    g_free(files);
}

void jit_files_look(JitFiles *files)
{
    g_autofree char *name = g_strdup_printf("perf-%d.map", files->inner_pid);
    const int found =
        accept_file(files, openat(files->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (found >= 0) {
        fd_close(&files->map_file);
        files->map_file = found;
    }
}

static int if_mapped(int fd, const MmapRecord *mapping)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || (u32)status.st_ino != (u32)mapping->inode)
        fd_close(&fd);
    return fd;
}

void jit_files_add_dump(JitFiles *files, const Binary *dump, const MmapRecord *mapping)
{
    auto_fd root = open_root(files->pid);
    g_autofree char *exact = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, files->pid,
                                             mapping->start, mapping->start + mapping->size);
    int found = if_mapped(file_open_in_root(root, mapping->path, O_PATH), mapping);
    if (found < 0)
        found = if_mapped(open(exact, O_PATH | O_CLOEXEC), mapping);
    fd_close(&files->dump_file);
    files->dump_file = accept_file(files, found);
    files->dump = dump;
}

GBytes *jit_files_read(const JitFiles *files, const Binary *which, u64 most)
{
    g_autofree char *path = g_strdup_printf(
        "/proc/self/fd/%d", which == files->code ? files->map_file : files->dump_file);
    struct stat status;
    g_autoptr(GBytes) mapped = which ? file_map(path, &status) : NULL;
    const Bytes content = bytes_view(mapped);
    if (!content.size || content.size > most)
        return NULL;
    /* A mapping would change if the file were written over. */
    return content.size > LARGEST_IN_MEMORY ? g_steal_pointer(&mapped)
                                            : g_bytes_new(content.data, content.size);
}

static u64 size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (u64)status.st_size : 0;
}

void jit_files_offer(JitFiles *files)
{
    jit_files_look(files);
    const u64 size = size_of(files->map_file) + size_of(files->dump_file);
    if (size == files->offered_size)
        return;
    files->offered_size = size;
    if (files->dump)
        jit_offer(files->dump, jit_files_read(files, files->dump, UINT64_MAX));
    if (files->code)
        jit_offer(files->code, jit_files_read(files, files->code, UINT64_MAX));
}
