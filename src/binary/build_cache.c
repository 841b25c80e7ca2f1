#include "binary/build_cache.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *build_cache_root(void)
{
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    return chosen && *chosen ? g_strdup(chosen)
                             : g_build_filename(g_get_home_dir(), ".debug", NULL);
}

char *build_cache_path(const char *root, const BuildId *id, const char *item)
{
    BuildIdText text = build_id_text(id);
    return g_strdup_printf("%s/.build-id/%.2s/%s%s%s", root, text.hex, text.hex + 2,
                           item ? "/" : "", item ?: "");
}

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           fail(error, "cannot make %s: %s", path, g_strerror(errno));
}

/* The item goes in ROOT/NAME/ID/, and ROOT/.build-id/xx/yyyy is a link to that folder. */
bool build_cache_add(const char *root, const BuildId *id, const char *name, const char *item,
                     Bytes content, const char *original, GError **error)
{
    g_autofree char *inside_root = g_canonicalize_filename(name, "/");
    g_autofree char *folder = g_build_filename(root, inside_root, build_id_text(id).hex, NULL);
    g_autofree char *path = g_build_filename(folder, item, NULL);
    g_autofree char *entry = build_cache_path(root, id, NULL);
    g_autofree char *entry_folder = g_path_get_dirname(entry);
    g_autofree char *target = g_build_filename("../..", inside_root, build_id_text(id).hex, NULL);
    if (!make_folder(folder, error) || !make_folder(entry_folder, error))
        return false;

    unlink(path);
    bool is_linked = original && linkat(AT_FDCWD, original, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    /* Private, since a copy of kallsyms shows where the kernel is. */
    if (!is_linked &&
        !g_file_set_contents_full(
            path, (const char *)content.data, (gssize)content.size,
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error))
        return false;
    unlink(entry);
    return symlink(target, entry) == 0 || errno == EEXIST ||
           fail(error, "cannot make %s: %s", entry, g_strerror(errno));
}
