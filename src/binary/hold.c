#include "binary/hold.h"

#include "base/suspect_file.h"
#include "binary/contents.h"
#include "format/abi.h"
#include "system/process.h"

#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum { LARGEST_IN_MEMORY = 64 << 20, SECONDS_OF_A_DAY = 24 * 60 * 60 };

/* Each tmpfs numbers its files from 1, and tells no generation. Other file systems may show another
 * device than their mappings do. */
static bool is_on_another_tmpfs(const ElfFile *file, const MmapRecord *mapping)
{
    struct statfs system;
    return file->status.st_dev != makedev(mapping->major, mapping->minor) &&
           statfs(file->path, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

/* Takes over `path`. */
static ElfFile *open_if_same(char *path, const MmapRecord *mapping)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    g_free(path);
    const bool is_same =
        file &&
        (mapping->build_id.size ? elf_file_is_build(file, &mapping->build_id)
                                : elf_file_is_inode(file, mapping->inode, mapping->generation) &&
                                      !is_on_another_tmpfs(file, mapping));
    return is_same ? g_steal_pointer(&file) : NULL;
}

/* A file that was deleted is in map_files, which is for root alone, and in exe if it is the
 * program.
 */
static ElfFile *open_through(pid_t tid, const MmapRecord *mapping)
{
    return open_if_same(g_strdup_printf("/proc/%d/root%s", tid, mapping->path), mapping)
               ?: open_if_same(g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                               mapping->start, mapping->start + mapping->size), mapping)
               ?: open_if_same(g_strdup_printf("/proc/%d/exe", tid), mapping);
}

ElfFile *mapped_file_open(const MmapRecord *mapping)
{
    /* With only an inode number to go by, the process's own root is the safer guess. */
    return (mapping->build_id.size ? open_if_same(g_strdup(mapping->path), mapping) : NULL)
               ?: open_through(mapping->tid, mapping)
               ?: (mapping->pid == mapping->tid ? NULL : open_through(mapping->pid, mapping))
               ?: open_if_same(g_strdup(mapping->path), mapping);
}

/* Packages are upgraded by renaming, and the root is never unmounted. */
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

/* A mapping would change if the file were written over, and would keep its mount busy. Takes over
 * `file`. */
static ElfFile *secure(ElfFile *file, u64 *allowance)
{
    const Bytes mapped = bytes_view(file->bytes);
    struct stat status;
    if (mapped.size > MIN(*allowance, LARGEST_IN_MEMORY)) {
        file->held = file_open_regular(file->path, &status);
        if (!file_is_same(&status, &file->status))
            fd_close(&file->held);
        return file;
    }
    *allowance -= mapped.size;
    ElfFile *copy = file_like(file, g_bytes_new(mapped.data, mapped.size));
    elf_file_free(file);
    return copy;
}

bool binary_hold(const Binary *binary, const MmapRecord *mapping, int candidate, u64 *allowance)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    if (contents->file)
        return false;
    ElfFile *file =
        binary->identity.kind == BINARY_VDSO
            ? elf_file_from_bytes(process_read_memory(mapping->pid, mapping->start, mapping->size))
        : candidate >= 0 ? open_if_same(g_strdup(fd_path(candidate).text), mapping)
                         : mapped_file_open(mapping);
    if (file && file->path && !is_installed(file, mapping->path))
        file = secure(file, allowance);
    if (!file)
        return false;
    if (candidate >= 0 && file->path) {
        g_free(file->path);
        file->path = g_strdup(mapping->path);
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

u32 binary_rewrite_mark(const Binary *binary, const MmapRecord *mapping)
{
    LOCK_SCOPE(&binary->contents->lock);
    const ElfFile *held = binary->contents->file;
    if (!held || binary->identity.kind != BINARY_FILE || binary->identity.build_id.size)
        return 0;
    g_autoptr(ElfFile) now = mapped_file_open(mapping);
    const u64 modified = timespec_ns((now ?: held)->status.st_mtim);
    return modified == timespec_ns(held->status.st_mtim) ? 0 : (u32)(modified ^ modified >> 32) | 1;
}

bool binary_has_file(const Binary *binary)
{
    return binary_is_file(binary) && binary_file(binary);
}
