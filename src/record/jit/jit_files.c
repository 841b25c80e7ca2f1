#include "record/jit/jit_files.h"

#include "base/file/untrusted_file.h"
#include "process/mmap_identity.h"
#include "system/process.h"

#include <fcntl.h>
#include <sys/mman.h>

static int open_root(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The process controls these paths, and must not make perch copy a file that the process could not
 * read itself. So they are opened with O_PATH, and read only if they pass this check. */
static int accept_file(const JitFiles *files, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != files->user &&
         !(file_owner_is_trusted(&status) && status.st_mode & S_IROTH)))
        fd_close(&fd);
    return fd;
}

/* The process's /tmp is held open too, since a JVM may write its map only as it exits. */
bool jit_files_open(JitFiles *files, pid_t pid)
{
    ThreadStatus status;
    auto_fd root = open_root(pid);
    if (root < 0 || !thread_status(pid, &status))
        return false;
    *files = (JitFiles){.pid = pid,
                        .inner_pid = status.inner_pid,
                        .user = status.user,
                        .folder = file_open_in_root(root, "/tmp", O_PATH | O_DIRECTORY),
                        .map_file = -1,
                        .dump_file = -1};
    jit_files_find_map(files);
    return true;
}

void jit_files_close(JitFiles *files)
{
    fd_close(&files->folder);
    fd_close(&files->map_file);
    fd_close(&files->dump_file);
}

void jit_files_find_map(JitFiles *files)
{
    g_autofree char *name = g_strdup_printf("perf-%d.map", files->inner_pid);
    const int found =
        accept_file(files, openat(files->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (found >= 0) {
        fd_close(&files->map_file);
        files->map_file = found;
    }
}

bool jit_files_mark_dump(MmapRecord *mapping)
{
    const bool is_dump = mmap_is_jit_dump(mapping);
    if (is_dump)
        mapping->file_offset = (u64)process_clock_offset(mapping->pid);
    return is_dump;
}

bool jit_files_mark_code(MmapRecord *mapping, bool has_dump)
{
    bool is_code = mapping->flags & MAP_SHARED || has_dump;
    JitFiles files;
    if (!is_code && jit_files_open(&files, mapping->pid)) {
        is_code = files.map_file >= 0;
        jit_files_close(&files);
    }
    mapping->flags |= is_code ? MAPPING_OF_JIT_CODE : 0;
    return is_code;
}

static int if_mapped(int fd, const MmapRecord *mapping)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || (u32)status.st_ino != (u32)mapping->inode)
        fd_close(&fd);
    return fd;
}

void jit_files_add_dump(JitFiles *files, const MmapRecord *mapping)
{
    auto_fd root = open_root(files->pid);
    g_autofree char *exact = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, files->pid,
                                             mapping->start, mapping->start + mapping->size);
    int found = if_mapped(file_open_in_root(root, mapping->path, O_PATH), mapping);
    if (found < 0)
        found = if_mapped(open(exact, O_PATH | O_CLOEXEC), mapping);
    fd_close(&files->dump_file);
    files->dump_file = accept_file(files, found);
}
