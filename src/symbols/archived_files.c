#include "symbols/archived_files.h"

#include "symbols/contents.h"

BuildId sources_key(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    return identity->copy_id.size    ? identity->copy_id
           : identity->build_id.size ? identity->build_id
                                     : binary_identity_key(identity);
}

GBytes *sources_find(const Binary *binary, const BuildId *key, const char *item)
{
    const Bundle *bundle = binary->contents->options->bundle;
    if (!bundle)
        return NULL;
    const BuildId own = sources_key(binary), apart = binary_identity_key(&binary->identity);
    return (build_id_equal(key, &own) ? bundle_find(bundle, &apart, item) : NULL)
               ?: bundle_find(bundle, key, item);
}

ElfFile *sources_find_elf(const Binary *binary, const BuildId *key, const char *item)
{
    GBytes *content = sources_find(binary, key, item);
    return content ? elf_file_from_bytes(content) : NULL;
}

void sources_note(const Binary *binary, const BuildId *key, const char *item, GBytes *content)
{
    if (content)
        g_array_append_vals(binary->contents->sources,
                            &(KeptFile){*key, binary->identity.path, item, g_bytes_ref(content)},
                            1);
}

ElfFile *sources_note_elf(const Binary *binary, const BuildId *key, const char *item, ElfFile *file)
{
    sources_note(binary, key, item, file ? file->bytes : NULL);
    return file;
}

static bool is_taken_by_another(const GArray *files, const KeptFile *file)
{
    FOR_EACH(KeptFile, other, files)
        if (build_id_equal(&other->id, &file->id) && str_equal(other->item, file->item))
            return !g_bytes_equal(other->content, file->content);
    return false;
}

void binary_list_sources(const Binary *binary, GArray *files)
{
    FOR_EACH(KeptFile, source, binary->contents->sources) {
        KeptFile file = *source;
        if (binary_is_file(binary) && is_taken_by_another(files, &file))
            file.id = binary_identity_key(&binary->identity);
        g_array_append_val(files, file);
    }
}
