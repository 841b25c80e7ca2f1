#include "binary/hold.h"

#include "base/file.h"
#include "binary/contents.h"
#include "format/abi.h"
#include "system/process.h"

enum { LARGEST_IN_MEMORY = 64 << 20 };

/* Takes over `path`. */
static ElfFile *open_if_same(char *path, const BinaryIdentity *identity)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    g_free(path);
    const bool is_same =
        file &&
        (identity->build_id.size ? elf_file_is_build(file, &identity->build_id)
                                 : elf_file_is_inode(file, identity->inode, identity->generation));
    return is_same ? g_steal_pointer(&file) : NULL;
}

/* A file that was deleted is in map_files, which is for root alone, and in exe if it is the
 * program.
 */
static ElfFile *open_through(pid_t tid, const MmapRecord *mapping, const BinaryIdentity *identity)
{
    return open_if_same(g_strdup_printf("/proc/%d/root%s", tid, mapping->path), identity)
               ?: open_if_same(g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                               mapping->start, mapping->start + mapping->size), identity)
               ?: open_if_same(g_strdup_printf("/proc/%d/exe", tid), identity);
}

ElfFile *mapped_file_open(const MmapRecord *mapping)
{
    const BinaryIdentity identity = {
        .build_id = mapping->build_id, .inode = mapping->inode, .generation = mapping->generation};
    /* With only an inode number to go by, the process's own root is the safer guess. */
    return (identity.build_id.size ? open_if_same(g_strdup(mapping->path), &identity) : NULL)
               ?: open_through(mapping->tid, mapping, &identity)
               ?: (mapping->pid == mapping->tid ? NULL : open_through(mapping->pid, mapping, &identity))
               ?: open_if_same(g_strdup(mapping->path), &identity);
}

/* Packages are upgraded by renaming, and the root is never unmounted. */
static bool is_installed(const ElfFile *file, const char *path)
{
    struct stat root;
    return (g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib")) &&
           stat("/", &root) == 0 && root.st_dev == file->status.st_dev;
}

/* Takes over `bytes`. */
static ElfFile *file_like(const ElfFile *original, GBytes *bytes)
{
    ElfFile *file = elf_file_from_bytes(bytes);
    if (file)
        file->status = original->status;
    return file;
}

bool binary_hold(const Binary *binary, const MmapRecord *mapping, u64 *allowance)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    if (contents->file)
        return false;
    contents->file =
        binary->identity.kind == BINARY_VDSO
            ? elf_file_from_bytes(process_read_memory(mapping->pid, mapping->start, mapping->size))
            : mapped_file_open(mapping);
    if (!contents->file)
        return false;
    /* A mapping would change if the file were written over, and would keep its mount busy. */
    const Bytes mapped = bytes_view(contents->file->bytes);
    if (mapped.size <= MIN(*allowance, LARGEST_IN_MEMORY) &&
        !is_installed(contents->file, mapping->path)) {
        *allowance -= mapped.size;
        ElfFile *copy = file_like(contents->file, g_bytes_new(mapped.data, mapped.size));
        elf_file_free(contents->file);
        contents->file = copy;
    }
    const bool was_sought = contents->is_open;
    contents->is_open = true;
    return was_sought;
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
