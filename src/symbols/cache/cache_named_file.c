#include "symbols/cache/cache_named_file.h"

#include "base/text.h"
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

/* A smaller file of the same build is a stripped one, which is to be replaced. */
static bool has_as_good(const char *root, const CachedFile *file)
{
    g_autoptr(ElfFile) cached = build_id_cache_open(root, &file->id, file->item);
    return cached && g_bytes_get_size(cached->bytes) >= g_bytes_get_size(file->content);
}

bool cache_named_file(const char *root, const char *path, const char *name, bool replaces,
                      BuildId *id, GError **error)
{
    g_autoptr(ElfFile) file = open_build(path, error);
    if (!file)
        return false;
    const bool is_only_debug =
        elf_file_section(file, ".debug_info") && !elf_file_section(file, ".text");
    const CachedFile entry = {.id = *id = file->build_id,
                              .name = name,
                              .item = is_only_debug ? CACHED_DEBUG : CACHED_ELF,
                              .content = file->bytes};
    if ((replaces || !has_as_good(root, &entry)) && !build_id_cache_add(root, &entry, error))
        return false;
    build_id_cache_pin(root, id);
    return true;
}

ImportResult cache_import(const char *root, const CachedFile *file, GError **error)
{
    /* The first byte names a folder of links, and the rest a link in it. */
    if (file->id.size < 2)
        return IMPORT_UNSUITED;
    const bool is_elf = text_list_has(CACHED_ELF " " CACHED_DEBUG " " CACHED_VDSO, " ", file->item);
    g_autoptr(ElfFile) elf = is_elf ? elf_file_from_bytes(g_bytes_ref(file->content)) : NULL;
    if (is_elf ? !elf || !elf_file_is_build(elf, &file->id)
               : !text_list_has(CACHED_KALLSYMS " " CACHED_JIT, " ", file->item))
        return IMPORT_UNSUITED;
    /* Anyone can give a file any build id, so what the user has is never replaced. */
    const bool is_present = build_id_cache_has(root, &file->id, file->item);
    if (!is_present && !build_id_cache_add(root, file, error))
        return IMPORT_FAILED;
    build_id_cache_pin(root, &file->id);
    return is_present ? IMPORT_PRESENT : IMPORT_ADDED;
}
