#include "symbols/archived_files.h"

#include "symbols/contents.h"

BuildId archived_files_key(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    return identity->copy_id.size    ? identity->copy_id
           : identity->build_id.size ? identity->build_id
                                     : binary_identity_key(identity);
}

GBytes *archived_files_find(const Binary *binary, const BuildId *key, const char *item)
{
    const PerfArchive *archive = binary->contents->options->archive;
    if (!archive)
        return NULL;
    const BuildId own = archived_files_key(binary), apart = binary_identity_key(&binary->identity);
    return (build_id_equal(key, &own) ? perf_archive_find(archive, &apart, item) : NULL)
               ?: perf_archive_find(archive, key, item);
}

ElfFile *archived_files_find_elf(const Binary *binary, const BuildId *key, const char *item)
{
    GBytes *content = archived_files_find(binary, key, item);
    return content ? elf_file_from_bytes(content) : NULL;
}

void archived_files_note(const Binary *binary, const BuildId *key, const char *item,
                         GBytes *content)
{
    if (content)
        g_array_append_vals(binary->contents->sources,
                            &(CachedFile){*key, binary->identity.path, item, g_bytes_ref(content)},
                            1);
}

ElfFile *archived_files_note_elf(const Binary *binary, const BuildId *key, const char *item,
                                 ElfFile *file)
{
    archived_files_note(binary, key, item, file ? file->bytes : NULL);
    return file;
}

static bool is_taken_by_another(const GArray *files, const CachedFile *file)
{
    FOR_EACH(CachedFile, other, files)
        if (build_id_equal(&other->id, &file->id) && str_equal(other->item, file->item))
            return !g_bytes_equal(other->content, file->content);
    return false;
}

void binary_list_sources(const Binary *binary, GArray *files)
{
    FOR_EACH(CachedFile, source, binary->contents->sources) {
        CachedFile file = *source;
        if (binary_is_file(binary) && is_taken_by_another(files, &file))
            file.id = binary_identity_key(&binary->identity);
        g_array_append_val(files, file);
    }
}
