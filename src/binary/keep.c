#include "binary/keep.h"

#include "base/file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "system/kallsyms.h"

#include <fcntl.h>

BuildId binary_build_id(const Binary *binary)
{
    const ElfFile *file = binary->identity.build_id.size ? NULL : binary_file(binary);
    return file ? file->build_id : binary->identity.build_id;
}

/* A cached file that is a hard link changes if the original is written over. */
static bool is_cached(const char *cache, const BuildId *id, const char *item)
{
    g_autofree char *path = build_cache_path(cache, id, item);
    if (str_equal(item, CACHED_KALLSYMS))
        return g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(ElfFile) file = elf_file_open(path);
    return file && build_id_equal(&file->build_id, id);
}

bool binary_keep(const Binary *binary, GError **error)
{
    const BinaryIdentity *identity = &binary->identity;
    const char *cache = binary->contents->options->cache;
    const BuildId id = binary_build_id(binary);
    const char *item = identity->kind == BINARY_KERNEL ? CACHED_KALLSYMS
                       : identity->kind == BINARY_VDSO ? CACHED_VDSO
                                                       : CACHED_ELF;
    if (!id.size || is_cached(cache, &id, item))
        return true;
    if (identity->kind == BINARY_KERNEL) {
        g_autoptr(GBytes) list =
            identity->anchor_address ? file_read_at(AT_FDCWD, HOST_KALLSYMS) : NULL;
        return !list ||
               build_cache_add(cache, &id, identity->path, item, bytes_view(list), NULL, error);
    }
    const ElfFile *file = binary_file(binary);
    return !file || build_cache_add(cache, &id, identity->path, item, bytes_view(file->bytes),
                                    file->path, error);
}
