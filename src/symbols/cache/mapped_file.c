#include "symbols/cache/mapped_file.h"

#include "base/file/untrusted_file.h"
#include "perfdata/abi.h"
#include "symbols/contents.h"

#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum { LARGEST_IN_MEMORY = 64 << 20, SECONDS_OF_A_DAY = 24 * 60 * 60 };

/* Each tmpfs numbers its inodes from 1 and has no generations, so compare the device too. Other
 * file systems may report a different device than their mappings do. */
static bool is_on_another_tmpfs(const ElfFile *file, const MmapRecord *mapping)
{
    struct statfs system;
    return file->status.st_dev != makedev(mapping->major, mapping->minor) &&
           statfs(file->path, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

G_GNUC_PRINTF(2, 3)
static ElfFile *open_if_same(const MmapRecord *mapping, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    g_autoptr(ElfFile) file = elf_file_open(path);
    const bool is_same =
        file &&
        (mapping->build_id.size ? elf_file_is_build(file, &mapping->build_id)
                                : elf_file_is_inode(file, mapping->inode, mapping->generation) &&
                                      !is_on_another_tmpfs(file, mapping));
    if (!is_same)
        return NULL;
    /* Hold the file open, as its path may lead through a process that is about to exit. */
    struct stat status;
    file->held = file_open_regular(file->path, &status);
    return file->held >= 0 && file_is_same(&status, &file->status) ? g_steal_pointer(&file) : NULL;
}

/* A deleted file is still in map_files, which needs root, and in exe if it is the program. */
static ElfFile *open_through(pid_t tid, const MmapRecord *mapping)
{
    const u64 start = mapping->start, end = start + mapping->size;
    return open_if_same(mapping, "/proc/%d/root%s", tid, mapping->path)
               ?: open_if_same(mapping, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start, end)
               ?: open_if_same(mapping, "/proc/%d/exe", tid);
}

ElfFile *mapped_file_open(const MmapRecord *mapping)
{
    /* Without a build id only the inode number is checked, so try the process's own root first. */
    return (mapping->build_id.size ? open_if_same(mapping, "%s", mapping->path) : NULL)
               ?: open_through(mapping->tid, mapping)
               ?: (mapping->pid == mapping->tid ? NULL : open_through(mapping->pid, mapping))
               ?: open_if_same(mapping, "%s", mapping->path);
}

ElfFile *mapped_file_open_candidate(const MmapRecord *mapping, int candidate)
{
    ElfFile *file = open_if_same(mapping, "%s", fd_path(candidate).text);
    if (file) {
        g_free(file->path);
        file->path = g_strdup(mapping->path);
    }
    return file;
}

/* Installed files need no copy: packages are upgraded by renaming, and / is never unmounted. */
static bool is_installed(const ElfFile *file, const char *path)
{
    static const char *const folders[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib"};
    struct stat root;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return stat("/", &root) == 0 && root.st_dev == file->status.st_dev;
    return false;
}

/* Takes over `bytes`. */
static ElfFile *file_like(const ElfFile *original, GBytes *bytes)
{
    ElfFile *file = elf_file_from_bytes(bytes);
    if (file)
        file->status = original->status;
    return file;
}

static bool is_unchanged(const ElfFile *file)
{
    struct stat now;
    return fstat(file->held, &now) == 0 && now.st_size == file->status.st_size &&
           timespec_ns(now.st_mtim) == timespec_ns(file->status.st_mtim) &&
           (!now.st_nlink || timespec_ns(now.st_ctim) == timespec_ns(file->status.st_ctim));
}

/* A linker writes the build id near the start, and the section headers last. */
static bool is_half_written(const ElfFile *file)
{
    return file->header.e_shoff >= (u64)file->status.st_size &&
           file->status.st_mtime >= time(NULL) - 1;
}

/* Uses pread, since a mapping would fault if the file were truncated meanwhile. */
static ElfFile *copy_of(const ElfFile *file)
{
    const size_t size = g_bytes_get_size(file->bytes);
    g_autofree u8 *data = g_malloc(size);
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(file->held, data + done, size - done, (off_t)done);
        if (count <= 0)
            return NULL;
        done += (size_t)count;
    }
    return is_unchanged(file) ? file_like(file, g_bytes_new_take(g_steal_pointer(&data), size))
                              : NULL;
}

/* A copy is best: a mapped file changes if it is overwritten, and keeps its mount busy. */
ElfFile *mapped_file_snapshot(ElfFile *file, const MmapRecord *mapping, u64 allowance)
{
    g_autoptr(ElfFile) mapped = file;
    if (!file || is_half_written(file))
        return NULL;
    if (is_installed(file, mapping->path)) {
        fd_close(&file->held);
        return g_steal_pointer(&mapped);
    }
    if (g_bytes_get_size(file->bytes) > MIN(allowance, LARGEST_IN_MEMORY))
        return g_steal_pointer(&mapped);
    /* A new link or mode changes the ctime too, and makes the copy fail. Then try once more. */
    ElfFile *copy = copy_of(file);
    struct stat now;
    if (copy || !file->build_id.size || fstat(file->held, &now) != 0 ||
        file_was_rewritten(&file->status, &now, false))
        return copy;
    file->status = now;
    return copy_of(file);
}

bool binary_hold(const Binary *binary, ElfFile *file)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    if (contents->file) {
        g_clear_pointer(&file, elf_file_free);
        return false;
    }
    contents->file = file;
    const bool was_sought = contents->is_open;
    contents->is_open = true;
    return was_sought;
}

bool binary_is_held(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    return binary->contents->file;
}

u64 binary_size_in_memory(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    const ElfFile *file = binary->contents->file;
    return file && !file->is_mapped ? g_bytes_get_size(file->bytes) : 0;
}

bool binary_is_too_large_to_hold(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    const ElfFile *file = binary->contents->file;
    return file && g_bytes_get_size(file->bytes) > LARGEST_IN_MEMORY;
}

bool binary_may_change(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    const ElfFile *file = binary->contents->file;
    return file && file->held >= 0 && file->status.st_mtime > time(NULL) - SECONDS_OF_A_DAY;
}

void binary_inherit(const Binary *binary, const GPtrArray *earlier)
{
    const BinaryIdentity *identity = &binary->identity;
    BinaryContents *contents = binary->contents;
    if (contents->file || !g_str_has_suffix(identity->path, DELETED_SUFFIX))
        return;
    FOR_EACH_POINTER(Binary, other, earlier) {
        const ElfFile *file = other->contents->file;
        if (file && elf_file_is_inode(file, identity->inode, 0) &&
            g_str_has_prefix(identity->path, other->identity.path)) {
            g_clear_pointer(&contents->file, elf_file_free);
            contents->file = file_like(file, g_bytes_ref(file->bytes));
            contents->is_open = true;
        }
    }
}

FileVersions *binary_versions(const Binary *binary)
{
    return binary->identity.kind == BINARY_FILE && !binary->identity.build_id.size
               ? &binary->contents->versions
               : NULL;
}
