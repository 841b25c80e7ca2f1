#include "binary/keep.h"

#include "base/file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "format/abi.h"
#include "system/kallsyms.h"
#include "system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum { LARGEST_IN_MEMORY = 64 << 20, LEAST_LINKED = 256 << 20 };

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

BuildId binary_build_id(const Binary *binary)
{
    const BuildId *recorded = &binary->identity.build_id;
    const ElfFile *file = recorded->size || !binary_is_file(binary) ? NULL : binary_file(binary);
    return file ? file->build_id : build_id_is_stand_in(recorded) ? (BuildId){0} : *recorded;
}

u64 binary_size(const Binary *binary)
{
    const ElfFile *file = binary_is_file(binary) ? binary_file(binary) : NULL;
    return file ? g_bytes_get_size(file->bytes) : 0;
}

/* A cached file that is a hard link changes if the original is written over. */
bool build_is_cached(const char *root, const BuildId *id, const char *item)
{
    g_autofree char *path = build_cache_path(root, id, item);
    if (str_equal(item, CACHED_KALLSYMS) || build_id_is_stand_in(id))
        return g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(ElfFile) file = elf_file_open(path);
    return file && elf_file_is_build(file, id);
}

static bool was_written_over(const ElfFile *file)
{
    struct stat now;
    return file->path && stat(file->path, &now) == 0 && now.st_ino == file->status.st_ino &&
           timespec_ns(now.st_mtim) != timespec_ns(file->status.st_mtim);
}

static bool keep_kernel(const char *root, KeptFile *kept, GError **error)
{
    g_autoptr(GBytes) list = kept->content = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    return !list || build_cache_add(root, kept, NULL, error);
}

bool binary_keep(const Binary *binary, Keeping *keeping, GError **error)
{
    const BinaryIdentity *identity = &binary->identity;
    const char *root = binary->contents->options->cache;
    const bool is_kernel = identity->kind == BINARY_KERNEL;
    const ElfFile *file = is_kernel ? NULL : binary_file(binary);
    *keeping = (Keeping){0};
    if (is_kernel ? !identity->anchor_address || !identity->build_id.size
                  : !file || was_written_over(file))
        return true;

    KeptFile kept = {file ? elf_file_id(file) : identity->build_id, identity->path,
                     is_kernel                       ? CACHED_KALLSYMS
                     : identity->kind == BINARY_VDSO ? CACHED_VDSO
                                                     : CACHED_ELF,
                     file ? file->bytes : NULL};
    const bool links = file && file->build_id.size && g_bytes_get_size(file->bytes) >= LEAST_LINKED;
    keeping->is_new = !build_is_cached(root, &kept.id, kept.item);
    if (keeping->is_new &&
        !(is_kernel ? keep_kernel(root, &kept, error)
                    : build_cache_add(root, &kept, links ? file->path : NULL, error)))
        return false;
    build_cache_touch(root, &kept.id);
    keeping->id = kept.id;
    return true;
}

static ElfFile *open_build(const char *path, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    if (!file)
        return fail_null(error, "%s: %s", path,
                         access(path, R_OK) ? g_strerror(errno) : "it is not an ELF file");
    if (!file->build_id.size)
        return fail_null(error, "%s has no build id (link it with -Wl,--build-id)", path);
    return g_steal_pointer(&file);
}

bool file_build_id(const char *path, BuildId *id, GError **error)
{
    g_autoptr(ElfFile) file = open_build(path, error);
    *id = file ? file->build_id : (BuildId){0};
    return file;
}

bool file_keep(const char *root, const char *path, bool replaces, BuildId *id, GError **error)
{
    g_autoptr(ElfFile) file = open_build(path, error);
    g_autofree char *name = realpath(path, NULL);
    if (!file)
        return false;
    const bool is_only_debug =
        elf_file_section(file, ".debug_info") && !elf_file_section(file, ".text");
    const KeptFile kept = { *id = file->build_id, name ?: path,
                            is_only_debug ? CACHED_DEBUG : CACHED_ELF, file->bytes};
    /* A smaller file of the same build has been stripped. */
    g_autofree char *cached_path = build_cache_path(root, id, kept.item);
    g_autoptr(ElfFile) cached = replaces ? NULL : elf_file_open(cached_path);
    if ((!cached || !elf_file_is_build(cached, id) ||
         cached->status.st_size < file->status.st_size) &&
        !build_cache_add(root, &kept, NULL, error))
        return false;
    build_cache_pin(root, id);
    return true;
}
