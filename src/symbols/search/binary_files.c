#include "symbols/search/binary_files.h"

void binary_files_clear(BinaryFiles *files)
{
    FOR_EACH(CachedFile, file, files->used)
        g_bytes_unref(file->content);
    g_array_unref(files->used);
    g_clear_pointer(&files->refusals, g_ptr_array_unref);
    g_free(files->warning);
}

void binary_files_note_refusal(BinaryFiles *files, const char *path, const char *reason)
{
    if (!files->options->explain)
        return;
    files->refusals = files->refusals ?: POINTERS_FREED_BY(g_free);
    g_ptr_array_add(files->refusals, g_strdup_printf("%s: %s", path, reason));
}

void binary_files_warn(BinaryFiles *files, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(files->warning);
    files->warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

BuildId binary_files_key(const BinaryFiles *files)
{
    const BinaryIdentity *identity = files->identity;
    return identity->copy_id.size    ? identity->copy_id
           : identity->build_id.size ? identity->build_id
                                     : binary_identity_key(identity);
}

GBytes *binary_files_archived(const BinaryFiles *files, const BuildId *key, const char *item)
{
    const PerfArchive *archive = files->options->archive;
    if (!archive)
        return NULL;
    const BuildId own = binary_files_key(files), hash = binary_identity_key(files->identity);
    if (key && !build_id_equal(key, &own))
        return perf_archive_find(archive, key, item);
    return perf_archive_find(archive, &hash, item) ?: perf_archive_find(archive, &own, item);
}

ElfFile *binary_files_archived_elf(const BinaryFiles *files, const BuildId *key, const char *item)
{
    return elf_file_from_bytes(binary_files_archived(files, key, item));
}

void binary_files_use(BinaryFiles *files, const BuildId *key, const char *item, GBytes *content)
{
    if (content)
        ARRAY_ADD(CachedFile, files->used, .id = key ? *key : binary_files_key(files),
                  .name = files->identity->path, .item = item, .content = g_bytes_ref(content));
}

ElfFile *binary_files_use_elf(BinaryFiles *files, const BuildId *key, const char *item,
                              ElfFile *file)
{
    binary_files_use(files, key, item, file ? file->bytes : NULL);
    return file;
}

static bool is_taken_by_another(const GArray *files, const CachedFile *file)
{
    FOR_EACH(CachedFile, other, files)
        if (build_id_equal(&other->id, &file->id) && str_equal(other->item, file->item))
            return !g_bytes_equal(other->content, file->content);
    return false;
}

void binary_files_list(const BinaryFiles *files, GArray *archived)
{
    FOR_EACH(CachedFile, used, files->used) {
        CachedFile file = *used;
        if (binary_kind_is_file(files->identity->kind) && is_taken_by_another(archived, &file))
            file.id = binary_identity_key(files->identity);
        g_array_append_val(archived, file);
    }
}
