#include "symbols/cache/cache_named_file.h"

#include "symbols/cache/build_id_cache.h"
#include "symbols/elf/elf_file.h"

#include <errno.h>
#include <unistd.h>

static ElfFile *open_build(const char *path, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    if (!file && access(path, R_OK) != 0)
        return fail_null(error, error_kind(errno), "%s: %s", path, g_strerror(errno));
    if (!file)
        return fail_null(error, ERROR_DAMAGED, "%s: it is not an ELF file", path);
    if (!file->build_id.size)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "%s has no build id (link it with -Wl,--build-id)", path);
    return g_steal_pointer(&file);
}

bool named_file_build_id(const char *path, BuildId *id, GError **error)
{
    g_autoptr(ElfFile) file = open_build(path, error);
    *id = file ? file->build_id : (BuildId){0};
    return file;
}

bool cache_named_file(const char *root, const char *path, bool replaces, BuildId *id,
                      GError **error)
{
    g_autoptr(ElfFile) file = open_build(path, error);
    g_autofree char *name = realpath(path, NULL);
    if (!file)
        return false;
    const bool is_only_debug =
        elf_file_section(file, ".debug_info") && !elf_file_section(file, ".text");
    const CachedFile entry = {.id = *id = file->build_id,
                              .name = name ?: path,
                              .item = is_only_debug ? CACHED_DEBUG : CACHED_ELF,
                              .content = file->bytes};
    /* A smaller file of the same build is a stripped one, so replace it. */
    g_autoptr(ElfFile) cached = replaces ? NULL : build_id_cache_open(root, id, entry.item);
    if ((!cached || cached->status.st_size < file->status.st_size) &&
        !build_id_cache_add(root, &entry, error))
        return false;
    build_id_cache_pin(root, id);
    return true;
}
