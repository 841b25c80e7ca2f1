#include "binary/sources.h"

#include "binary/contents.h"

BuildId sources_key(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    return identity->build_id.size ? identity->build_id : binary_identity_key(identity);
}

GBytes *sources_find(const Binary *binary, const BuildId *key, const char *item)
{
    return bundle_find(binary->contents->options->bundle, key, item);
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
