#include "capture/jit_files.h"

#include "base/suspect_file.h"
#include "binary/jit.h"
#include "binary/jit_source.h"
#include "system/process.h"

#include <fcntl.h>
#include <sys/mman.h>

static int open_root(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The process chooses what is at these paths, and must not have perch copy a file that it could not
 * read itself. So they are opened as mere paths, and read only if they pass. */
static int accept_file(const JitFiles *files, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != files->user &&
         !(file_owner_is_trusted(&status) && status.st_mode & S_IROTH)))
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

bool jit_files_may_name(const MmapRecord *mapping, bool has_dump)
{
    if (mapping->flags & MAP_SHARED || has_dump)
        return true;
    JitFiles *files = jit_files_new(mapping->pid);
    const bool has_map = files && files->map_file >= 0;
    g_clear_pointer(&files, jit_files_free);
    return has_map;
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

GBytes *jit_files_map(const JitFiles *files, const Binary *which, u64 most)
{
    const int fd = which == files->code ? files->map_file : files->dump_file;
    g_autoptr(GBytes) mapped = which ? file_map(fd_path(fd).text, &(struct stat){0}) : NULL;
    const size_t size = bytes_view(mapped).size;
    return size && size <= MIN(most, jit_largest_file(which)) ? g_steal_pointer(&mapped) : NULL;
}

static void offer(const JitFiles *files, const Binary *which)
{
    if (which)
        jit_offer(which,
                  file_snapshot(jit_files_map(files, which, UINT64_MAX), JIT_LARGEST_COPIED));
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
    offer(files, files->dump);
    offer(files, files->code);
}
