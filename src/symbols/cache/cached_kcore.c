#include "symbols/cache/cached_kcore.h"

#include "base/file/file.h"
#include "system/kallsyms.h"

#include <fcntl.h>

u64 kcore_folder_text_start(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "kallsyms", NULL);
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, path);
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(listing), false); kallsyms_next(&rest, &line);)
        if (bytes_equal_string(line.name, KERNEL_ANCHOR))
            return line.address;
    return 0;
}

GPtrArray *cached_kcore_folders(const char *root, const BuildId *id, u64 text_start)
{
    GPtrArray *folders = POINTERS_FREED_BY(g_free);
    g_autofree char *build = g_build_filename(root, CACHED_KCORE_NAME, build_id_text(id).hex, NULL);
    g_autoptr(GPtrArray) dates = file_list(AT_FDCWD, build);
    FOR_EACH_POINTER(char, date, dates) {
        g_autofree char *folder = g_build_filename(build, date, NULL);
        if (id->size && text_start && kcore_folder_text_start(folder) == text_start)
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return folders;
}

const char *kcore_copy_of(const Binary *binary)
{
    const NamingOptions *options = binary->options;
    const BinaryIdentity *identity = &binary->identity;
    /* Another build of a module may have been at its address. */
    if (options->kcore || identity->kind != BINARY_KERNEL ||
        g_strcmp0(identity->anchor, KERNEL_ANCHOR) != 0)
        return options->kcore;
    g_autoptr(GPtrArray) folders =
        cached_kcore_folders(options->cache, &options->kernel_build_id, identity->anchor_address);
    g_autofree char *path =
        folders->len ? g_build_filename(folders->pdata[folders->len - 1], "kcore", NULL) : NULL;
    return g_intern_string(path);
}
