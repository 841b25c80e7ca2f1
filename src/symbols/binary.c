#include "symbols/binary.h"

#include "base/text.h"
#include "symbols/contents.h"

/* "/lib/modules/6.1/snd-hda.ko.xz" is "[snd_hda]". */
static char *module_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *extension = g_strrstr(name, ".ko");
    if (name[0] == '[' || !extension)
        return g_steal_pointer(&name);
    *extension = '\0';
    return g_strdup_printf("[%s]", g_strdelimit(name, "-", '_'));
}

static char *short_name(const BinaryIdentity *identity)
{
    if (identity->kind == BINARY_MODULE)
        return module_name(identity->path);
    if (identity->kind == BINARY_JIT) {
        const char *pid = strchr(identity->path, '-') + 1;
        return g_strdup_printf("[JIT] tid %.*s", (int)strcspn(pid, "."), pid);
    }
    return g_path_get_basename(identity->path);
}

Binary *binary_new(const BinaryIdentity *identity, u32 index, const NamingOptions *options)
{
    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){.index = index, .options = options};
    binary_renew(binary, identity);
    return binary;
}

void binary_renew(Binary *binary, const BinaryIdentity *identity)
{
    BinaryContents *contents = contents_new(&binary->identity, binary->options);
    Arena *arena = &contents->arena;
    g_autofree char *name = short_name(identity);
    binary->identity = *identity;
    binary->identity.path = arena_strdup(arena, identity->path);
    if (identity->anchor)
        binary->identity.anchor = arena_strdup(arena, identity->anchor);
    binary->long_name = text_printable(arena, identity->path);
    binary->short_name = contents->files.short_name = text_printable(arena, name);
    binary->dump = NULL;
    g_clear_pointer(&binary->contents, contents_free); /* last, as `identity` may point into it */
    binary->contents = contents;
}

void binary_free(Binary *binary)
{
    contents_free(binary->contents);
    g_free(binary);
}

const ElfFile *binary_file(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    return contents_file(binary->contents);
}

const ElfFile *binary_user_file(const Binary *binary)
{
    return binary_is_file(binary) ? binary_file(binary) : NULL;
}

Bytes binary_image(const Binary *binary)
{
    const ElfFile *file = binary_user_file(binary);
    return bytes_view(file ? file->bytes : NULL);
}

FileRange binary_function_range(const Binary *binary, u64 offset)
{
    if (!binary_user_file(binary))
        return (FileRange){0};
    LOCK_SCOPE(&binary->contents->lock);
    return contents_function_range(binary->contents, offset);
}

u64 binary_thumb_bit(const Binary *binary, u64 offset)
{
    const ElfFile *file = binary_user_file(binary);
    u64 address;
    if (!file || file->header.e_machine != EM_ARM || !elf_file_address_of(file, offset, &address))
        return 0;
    LOCK_SCOPE(&binary->contents->lock);
    return arm_code_at(contents_arm_code(binary->contents), file, address) == ARM_THUMB;
}

const GoTable *binary_go_table(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    return contents_file(binary->contents) ? contents_go_table(binary->contents) : NULL;
}

void binary_release_pages(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    contents_release_pages(binary->contents);
}

const char *binary_warning(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    return binary->contents->files.warning;
}

void binary_list_used_files(const Binary *binary, GArray *files)
{
    binary_files_list(&binary->contents->files, files);
}
