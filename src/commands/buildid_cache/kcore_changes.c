#include "commands/buildid_cache/kcore_changes.h"

#include "base/file/file.h"
#include "perfdata/abi.h"
#include "record/kcore_copy.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"
#include "symbols/cache/cached_kcore.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
                      G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    return remove(path);
}

/* Follows no link. */
static bool remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 4 };
    return nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

/* Each module's name, size and address. The rest of its line changes as it is used. */
static char *placed_modules(const char *folder)
{
    g_autofree char *text = file_read_textf("%s/modules", folder);
    g_autoptr(GRegex) line = g_regex_new("(?m)^(\\S+ \\S+) .* (0x\\w+).*$", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(line, text ?: "", -1, 0, "\\1 \\2", 0, NULL);
}

static char *find_same(const char *root, const BuildId *id, const char *source)
{
    g_autoptr(GPtrArray) folders = cached_kcore_folders(root, id, kcore_folder_text_start(source));
    g_autofree char *wanted = placed_modules(source);
    FOR_EACH_POINTER(char, folder, folders) {
        g_autofree char *modules = placed_modules(folder);
        if (g_strcmp0(modules, wanted) == 0)
            return g_strdup(folder);
    }
    return NULL;
}

/* The folder gets its name, which readers look for, only once it is whole. */
static bool write_copy(const char *kcore, const char *folder, GError **error)
{
    g_autofree char *build = g_path_get_dirname(folder), *draft = g_strconcat(build, ".new", NULL);
    if (g_mkdir_with_parents(build, S_IRWXU) != 0)
        return fail(error, error_kind(errno), "cannot make %s: %s", build, g_strerror(errno));
    remove_tree(draft);
    const bool is_written =
        kcore_copy_write_from(kcore, draft, error) &&
        (rename(draft, folder) == 0 ||
         fail(error, error_kind(errno), "cannot make %s: %s", folder, g_strerror(errno)));
    remove_tree(draft);
    rmdir(build);
    return is_written;
}

/* The code is of no use without the names, which readers find under the kernel's own name. */
static bool add_symbols(const char *root, BuildId id, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, CACHED_KALLSYMS, NULL);
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, path);
    const CachedFile file = {
        .id = id, .name = KERNEL_NAME, .item = CACHED_KALLSYMS, .content = listing};
    return !listing || cache_import(root, &file, error) != IMPORT_FAILED;
}

bool kcore_cache_add(const char *root, const char *kcore, bool replaces, MessageFunction *explain,
                     GError **error)
{
    g_autofree char *source = g_path_get_dirname(kcore);
    g_autofree char *notes_path = g_build_filename(source, "../sys/kernel/notes", NULL);
    g_autoptr(GBytes) notes = file_read_at(AT_FDCWD, notes_path);
    const BuildId id = build_id_from_notes(bytes_view(notes), false);
    if (!id.size)
        return fail(error, ERROR_NOT_FOUND,
                    "%s does not give the kernel's build id (give /proc/kcore, or a kcore in a "
                    "copy of both /proc and /sys)",
                    notes_path);
    g_autofree char *same = find_same(root, &id, source);
    if (same && !replaces) {
        explain("the same kcore is in %s", same);
        return true;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d%H%M%S");
    g_autofree char *folder =
        g_strdup_printf("%s/" CACHED_KCORE_NAME "/%s/%s%02d", root, build_id_text(&id).hex, date,
                        g_date_time_get_microsecond(now) / 10000);
    if (!write_copy(kcore, folder, error))
        return false;
    if (same)
        remove_tree(same);
    explain("added %s", folder);
    return add_symbols(root, id, folder, error);
}

bool kcore_cache_purge(const char *root, MessageFunction *explain, GError **error)
{
    g_autofree char *folder = g_build_filename(root, CACHED_KCORE_NAME, NULL);
    if (!remove_tree(folder))
        return errno == ENOENT ||
               fail(error, error_kind(errno), "cannot remove %s: %s", folder, g_strerror(errno));
    explain("removed %s", folder);
    return true;
}
