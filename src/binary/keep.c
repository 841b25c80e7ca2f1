#include "binary/keep.h"

#include "base/suspect_file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "system/kallsyms.h"

#include <fcntl.h>

enum { LEAST_LINKED = 256 << 20 };

BuildId binary_build_id(const Binary *binary)
{
    const BuildId *recorded = &binary->identity.build_id;
    const ElfFile *file = recorded->size || !binary_is_file(binary) ? NULL : binary_file(binary);
    return file ? file->build_id : build_id_is_stand_in(recorded) ? (BuildId){0} : *recorded;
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

/* Patching, stripping or rewriting a file leaves its build id as it was. */
static BuildId id_to_keep_under(const char *root, const ElfFile *file)
{
    g_autofree char *path = build_cache_path(root, &file->build_id, CACHED_ELF);
    g_autoptr(ElfFile) cached = file->build_id.size ? elf_file_open(path) : NULL;
    const bool is_taken = cached && elf_file_is_build(cached, &file->build_id) &&
                          !file_is_same(&cached->status, &file->status) &&
                          !g_bytes_equal(cached->bytes, file->bytes);
    return is_taken ? build_id_stand_in(bytes_view(file->bytes)) : elf_file_id(file);
}

static bool was_written_over(const ElfFile *file)
{
    struct stat now;
    return file->path && stat(file->path, &now) == 0 && now.st_ino == file->status.st_ino &&
           timespec_ns(now.st_mtim) != timespec_ns(file->status.st_mtim);
}

/* A large file is linked, if its path still leads to it. Not so one that others could then rewrite
 * in the cache, or that would stay set-id after its upgrade. */
static int open_for_linking(const ElfFile *file)
{
    struct stat now;
    if (!file->path || g_bytes_get_size(file->bytes) < LEAST_LINKED)
        return -1;
    int fd = file_find(file->path);
    if (fd >= 0 && (fstat(fd, &now) != 0 || !file_is_same(&now, &file->status) ||
                    !file_owner_is_caller(&now) || now.st_mode & (S_ISUID | S_ISGID | S_IWOTH)))
        fd_close(&fd);
    return fd;
}

static bool keep_file(const char *root, const KeptFile *kept, const ElfFile *file, GError **error)
{
    auto_fd original = build_id_is_stand_in(&kept->id) ? -1 : open_for_linking(file);
    return build_cache_add(root, kept, original, error);
}

static bool keep_kernel(const char *root, KeptFile *kept, GError **error)
{
    g_autoptr(GBytes) list = kept->content = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    return !list || build_cache_add(root, kept, -1, error);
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

    KeptFile kept = {identity->build_id, identity->path, CACHED_KALLSYMS};
    if (identity->kind == BINARY_VDSO && file)
        kept = (KeptFile){elf_file_id(file), identity->path, CACHED_VDSO, file->bytes};
    else if (file)
        kept = (KeptFile){id_to_keep_under(root, file), identity->path, CACHED_ELF, file->bytes};
    keeping->is_new = !build_is_cached(root, &kept.id, kept.item);
    if (keeping->is_new &&
        !(is_kernel ? keep_kernel(root, &kept, error) : keep_file(root, &kept, file, error)))
        return false;
    build_cache_touch(root, &kept.id);
    keeping->id = kept.id;
    return true;
}
