#include "perfdata/archive/perf_archive.h"

#include "base/cursor.h"
#include "base/file/file.h"
#include "perfdata/archive/tar.h"

#include <errno.h>

/* Adds a symbolic link if `target` is set, and otherwise a file. */
static bool add_member(const Tar *tar, const char *path, const char *target, Bytes content,
                       time_t modified)
{
    const mode_t mode = g_str_has_suffix(path, "/elf") ? 0700 : 0600;
    struct archive_entry *entry = FIND(tar->library, archive_entry_new)();
    const struct stat status = {.st_mode = target ? S_IFLNK | 0777 : S_IFREG | mode,
                                .st_size = (off_t)content.size,
                                .st_mtim.tv_sec = modified};
    FIND(tar->library, archive_entry_copy_stat)(entry, &status);
    FIND(tar->library, archive_entry_copy_pathname)(entry, path);
    FIND(tar->library, archive_entry_copy_symlink)(entry, target);
    bool is_written = CALL(tar, archive_write_header, entry) == ARCHIVE_OK;
    for (Cursor rest = cursor_over(content, false); is_written && cursor_left(&rest);) {
        const Bytes piece = cursor_bytes(&rest, MIN(cursor_left(&rest), TAR_PIECE_SIZE));
        is_written = CALL(tar, archive_write_data, piece.data, piece.size) == (ssize_t)piece.size;
    }
    FIND(tar->library, archive_entry_free)(entry);
    if (!target && !str_equal(path, SUMS_NAME))
        g_string_append_printf(tar->sums, "%s %s\n", tar_sum_of(content).hex, tar_key_of(path));
    return is_written;
}

static bool add_cached_files(const Tar *tar, const GArray *files)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH(CachedFile, file, files) {
        /* A build has one folder, whatever paths it was mapped from. */
        g_autofree char *link = cached_file_link(&file->id);
        if (!g_hash_table_contains(seen, link)) {
            char *folder = cached_file_folder(file);
            g_autofree char *target = g_build_filename("../..", folder, NULL);
            g_hash_table_insert(seen, g_strdup(link), folder);
            if (!add_member(tar, link, target, (Bytes){0}, time(NULL)))
                return false;
        }
        g_autofree char *path = g_build_filename(g_hash_table_lookup(seen, link), file->item, NULL);
        if (g_hash_table_insert(seen, g_strdup(path), NULL) &&
            !add_member(tar, path, NULL, bytes_view(file->content), time(NULL)))
            return false;
    }
    return true;
}

static int add_compression(const Tar *tar, const char *name)
{
    if (g_str_has_suffix(name, ".tar"))
        return ARCHIVE_OK;
    return CALL(tar, archive_write_add_filter_by_name,
                g_str_has_suffix(name, "bz2") || g_str_has_suffix(name, ".tbz") ? "bzip2"
                : g_str_has_suffix(name, "gz")                                  ? "gzip"
                : g_str_has_suffix(name, "xz")                                  ? "xz"
                                                                                : "zstd");
}

bool perf_archive_write(int fd, const char *name, int recording, const GArray *files,
                        GError **error)
{
    struct stat status;
    g_autoptr(GBytes) data =
        fstat(recording, &status) == 0 ? file_map_part(recording, 0, (u64)status.st_size) : NULL;
    g_auto(Tar) tar = {.sums = g_string_new(NULL)};
    if (!data)
        return fail(error, error_kind(errno), "%s", g_strerror(errno));
    if (!tar_load(&tar, error))
        return false;
    tar.archive = FIND(tar.library, archive_write_new)();
    return (CALL(&tar, archive_write_set_format_gnutar) == ARCHIVE_OK &&
            add_compression(&tar, name) == ARCHIVE_OK &&
            CALL(&tar, archive_write_open_fd, fd) == ARCHIVE_OK &&
            add_member(&tar, RECORDING_NAME, NULL, bytes_view(data), status.st_mtime) &&
            add_cached_files(&tar, files) &&
            add_member(&tar, SUMS_NAME, NULL, bytes_of_string(tar.sums->str), time(NULL)) &&
            CALL(&tar, archive_write_close) == ARCHIVE_OK) ||
           tar_fail(&tar, error);
}
