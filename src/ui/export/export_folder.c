#include "ui/export/export_folder.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void part_free(OutputFile *part)
{
    output_file_clear(part);
    g_free(part);
}

bool export_folder_open(ExportFolder *folder, const char *path, const FolderLayout *layout,
                        const OutputKind *kind, OutputFlags flags, GError **error)
{
    if (str_equal(path, "-"))
        return fail(error, ERROR_INVALID, "%s is a folder, so give it a name", kind->name);
    *folder = (ExportFolder){.path = output_target_resolve(path, error),
                             .layout = layout,
                             .parts = POINTERS_FREED_BY(part_free)};
    if (!folder->path)
        return false;
    folder->is_new = mkdir(folder->path, S_IRWXU) == 0;
    if (!folder->is_new && errno != EEXIST)
        return fail(error, error_kind(errno), "cannot create %s: %s", path, g_strerror(errno));
    if (!g_file_test(folder->path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INVALID, "%s is not a folder (give another name)", path);
    g_autofree char *index = g_build_filename(folder->path, layout->index, NULL);
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder->path);
    if (names->len && !(flags & OUTPUT_CLOBBERS) && access(index, F_OK) != 0)
        return fail(error, ERROR_INVALID,
                    "%s is neither empty nor %s (give another name, or --clobber)", path,
                    kind->name);
    return output_file_open(&folder->index, index, kind, flags, error);
}

const OutputFile *export_folder_add_part(ExportFolder *folder, const char *suffix, GError **error)
{
    g_autofree char *path = g_strconcat(folder->path, "/", folder->layout->parts, suffix, NULL);
    OutputFile *part = g_new0(OutputFile, 1);
    g_ptr_array_add(folder->parts, part);
    /* The index has shown whose the folder is. */
    return output_file_open(part, path, folder->index.kind, OUTPUT_CLOBBERS, error) ? part : NULL;
}

bool export_folder_write(const OutputFile *file, const GString *bytes, GError **error)
{
    return file_write_all(file->fd, bytes->str, bytes->len) ||
           fail(error, error_kind(errno), "cannot write %s: %s", file->path, g_strerror(errno));
}

bool export_folder_publish(ExportFolder *folder, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_POINTER(OutputFile, part, folder->parts) {
        if (!output_file_publish(part, error))
            return false;
        g_hash_table_add(written, g_path_get_basename(part->path));
    }
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder->path);
    FOR_EACH_POINTER(char, name, names) {
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (g_str_has_prefix(name, folder->layout->parts) &&
            !g_hash_table_contains(written, name) && unlink(path) != 0)
            return fail(error, error_kind(errno), "cannot remove %s, of an earlier export: %s",
                        path, g_strerror(errno));
    }
    return output_file_publish(&folder->index, error);
}

void export_folder_clear(ExportFolder *folder)
{
    const bool is_abandoned = folder->is_new && !folder->index.is_published;
    g_clear_pointer(&folder->parts, g_ptr_array_unref);
    output_file_clear(&folder->index);
    if (is_abandoned)
        rmdir(folder->path);
    g_clear_pointer(&folder->path, g_free);
}
