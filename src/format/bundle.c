#include "format/bundle.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>

#define RECORDING_NAME "perf.data"
/* Lines of "HASH KEY" for the other members, as zstd here has no checksum, and tar none of
 * contents. */
#define SUMS_NAME "perch.sums"
enum { READ_SIZE = 1 << 20, TAR_MAGIC_OFFSET = 257, MOST_MEMBERS = 1 << 20 };

typedef struct {
    u64 offset, size;
} Extent;

struct Bundle {
    int recording, others;
    GHashTable *extents; /* in `others`, by "ID/item" */
};

typedef struct {
    void *library;
    struct archive *archive;
    GString *sums;
} Tar;

#define CALL(tar, function, ...) FIND((tar)->library, function)((tar)->archive, ##__VA_ARGS__)

static void tar_clear(Tar *tar)
{
    if (tar->archive)
        CALL(tar, archive_free);
    if (tar->sums)
        g_string_free(tar->sums, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tar, tar_clear)

static bool tar_load(Tar *tar, GError **error)
{
    tar->library = library_load("libarchive.so.13");
    return tar->library || fail(error, "archives need libarchive (install libarchive13)");
}

static bool tar_fail(const Tar *tar, GError **error)
{
    const int cause = CALL(tar, archive_errno);
    return fail(error, "%s",
                cause == ENOSPC || cause == EDQUOT || cause == EFBIG
                    ? g_strerror(cause)
                    : CALL(tar, archive_error_string) ?: "it is damaged");
}

char *kept_folder(const KeptFile *file)
{
    g_autofree char *inside = g_canonicalize_filename(file->name, "/");
    return g_build_filename(inside + strspn(inside, "/"), build_id_text(&file->id).hex, NULL);
}

char *kept_link(const BuildId *id)
{
    const BuildIdText text = build_id_text(id);
    return g_strdup_printf(".build-id/%.2s/%s", text.hex, text.hex + 2);
}

/* The last two parts of a member's path. */
static const char *key_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
    return before ? before + 1 : path;
}

static BuildIdText sum_of(Bytes content)
{
    const BuildId sum = build_id_stand_in(content);
    return build_id_text(&sum);
}

/* A link, if it has a target. */
static bool add_member(const Tar *tar, const char *path, const char *target, Bytes content,
                       time_t modified)
{
    struct archive_entry *entry = FIND(tar->library, archive_entry_new)();
    const struct stat status = {.st_mode = target ? S_IFLNK | 0777 : S_IFREG | 0600,
                                .st_size = (off_t)content.size,
                                .st_mtim.tv_sec = modified};
    FIND(tar->library, archive_entry_copy_stat)(entry, &status);
    FIND(tar->library, archive_entry_copy_pathname)(entry, path);
    FIND(tar->library, archive_entry_copy_symlink)(entry, target);
    bool is_written = CALL(tar, archive_write_header, entry) == ARCHIVE_OK;
    for (Cursor rest = cursor_over(content, false); is_written && cursor_left(&rest);) {
        const Bytes piece = cursor_bytes(&rest, MIN(cursor_left(&rest), READ_SIZE));
        is_written = CALL(tar, archive_write_data, piece.data, piece.size) == (ssize_t)piece.size;
    }
    FIND(tar->library, archive_entry_free)(entry);
    if (!target && !str_equal(path, SUMS_NAME))
        g_string_append_printf(tar->sums, "%s %s\n", sum_of(content).hex, key_of(path));
    return is_written;
}

static bool add_kept_files(const Tar *tar, const GArray *files)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH(KeptFile, file, files) {
        /* A build has one folder, whatever paths it was mapped from. */
        g_autofree char *link = kept_link(&file->id);
        if (!g_hash_table_contains(seen, link)) {
            char *folder = kept_folder(file);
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

bool bundle_write(int fd, const char *name, int recording, const GArray *files, GError **error)
{
    struct stat status;
    g_autoptr(GBytes) data =
        fstat(recording, &status) == 0 ? file_map_part(recording, 0, (size_t)status.st_size) : NULL;
    g_auto(Tar) tar = {.sums = g_string_new(NULL)};
    if (!data)
        return fail(error, "%s", g_strerror(errno));
    if (!tar_load(&tar, error))
        return false;
    tar.archive = FIND(tar.library, archive_write_new)();
    return (CALL(&tar, archive_write_set_format_gnutar) == ARCHIVE_OK &&
            add_compression(&tar, name) == ARCHIVE_OK &&
            CALL(&tar, archive_write_open_fd, fd) == ARCHIVE_OK &&
            add_member(&tar, RECORDING_NAME, NULL, bytes_view(data), status.st_mtime) &&
            add_kept_files(&tar, files) &&
            add_member(&tar, SUMS_NAME, NULL, bytes_of_string(tar.sums->str), time(NULL)) &&
            CALL(&tar, archive_write_close) == ARCHIVE_OK) ||
           tar_fail(&tar, error);
}

static bool has_at(Bytes bytes, size_t offset, const char *magic)
{
    return bytes_equal_string(bytes_slice(bytes, offset, strlen(magic)), magic);
}

bool bundle_is_at(const char *path)
{
    struct stat status;
    g_autoptr(GBytes) file = file_map(path, &status);
    const Bytes start = bytes_view(file);
    return has_at(start, 0, "\x28\xb5\x2f\xfd") || has_at(start, 0, "BZh") ||
           has_at(start, 0, "\x1f\x8b") || has_at(start, 0, "\3757zXZ") ||
           (has_at(start, TAR_MAGIC_OFFSET, "ustar") && !has_at(start, 0, "PERF"));
}

static bool open_nameless(int *fd, GError **error)
{
    g_autofree char *path = NULL;
    *fd = g_file_open_tmp("perch-XXXXXX", &path, error);
    return *fd >= 0 && unlink(path) == 0;
}

static bool unpack_member(Bundle *bundle, const Tar *tar, struct archive_entry *entry)
{
    const struct stat *status = FIND(tar->library, archive_entry_stat)(entry);
    const char *key = key_of(FIND(tar->library, archive_entry_pathname)(entry) ?: "");
    if (!S_ISREG(status->st_mode))
        return true;
    if (str_equal(key, RECORDING_NAME) || g_str_has_suffix(key, "/" RECORDING_NAME))
        return lseek(bundle->recording, 0, SEEK_CUR) > 0 ||
               (CALL(tar, archive_read_data_into_fd, bundle->recording) == ARCHIVE_OK &&
                futimens(bundle->recording,
                         (struct timespec[]){status->st_mtim, status->st_mtim}) == 0);

    /* libelf reads headers where they lie, so each file starts on a page. */
    const off_t page = getpagesize(),
                start = (lseek(bundle->others, 0, SEEK_END) + page - 1) & -page;
    lseek(bundle->others, start, SEEK_SET);
    if (CALL(tar, archive_read_data_into_fd, bundle->others) != ARCHIVE_OK)
        return false;
    const Extent extent = {(u64)start, (u64)MAX(lseek(bundle->others, 0, SEEK_END) - start, 0)};
    g_hash_table_insert(bundle->extents, g_strdup(key), g_memdup2(&extent, sizeof extent));
    return true;
}

static GBytes *member(const Bundle *bundle, const char *key)
{
    const Extent *extent = g_hash_table_lookup(bundle->extents, key);
    return extent ? file_map_part(bundle->others, extent->offset, extent->size) : NULL;
}

static bool check_sums(const Bundle *bundle, size_t recording_size, GError **error)
{
    g_autoptr(GBytes) sums = member(bundle, SUMS_NAME);
    for (Cursor lines = cursor_over(bytes_view(sums), false); cursor_left(&lines);) {
        const Bytes line = cursor_line(&lines);
        g_autofree char *sum = g_strndup((const char *)line.data, line.size);
        char *key = strchr(sum, ' ');
        if (!key)
            continue;
        *key++ = '\0';
        g_autoptr(GBytes) content = str_equal(key, RECORDING_NAME)
                                        ? file_map_part(bundle->recording, 0, recording_size)
                                        : member(bundle, key);
        if (content && !str_equal(sum_of(bytes_view(content)).hex, sum))
            return fail(error, "it is damaged: %s is not as it was packed (copy the archive again)",
                        key);
    }
    return true;
}

Bundle *bundle_open(const char *path, GError **error)
{
    g_autoptr(Bundle) bundle = g_new(Bundle, 1);
    *bundle = (Bundle){-1, -1, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_auto(Tar) tar = {0};
    if (!tar_load(&tar, error) || !open_nameless(&bundle->recording, error) ||
        !open_nameless(&bundle->others, error))
        return NULL;
    tar.archive = FIND(tar.library, archive_read_new)();
    CALL(&tar, archive_read_support_filter_zstd);
    CALL(&tar, archive_read_support_filter_bzip2);
    CALL(&tar, archive_read_support_filter_gzip);
    CALL(&tar, archive_read_support_filter_xz);
    CALL(&tar, archive_read_support_format_tar);

    int result = CALL(&tar, archive_read_open_filename, path, READ_SIZE);
    if (result != ARCHIVE_OK)
        return fail_null(error, "it is neither a recording nor an archive that can be read (if it "
                                "is a compressed recording, uncompress it first)");
    struct archive_entry *entry;
    while ((result = CALL(&tar, archive_read_next_header, &entry)) == ARCHIVE_OK) {
        if (g_hash_table_size(bundle->extents) == MOST_MEMBERS)
            return fail_null(error, "it has over %d files", MOST_MEMBERS);
        if (!unpack_member(bundle, &tar, entry))
            break;
    }
    if (result != ARCHIVE_EOF) {
        tar_fail(&tar, error);
        return NULL;
    }
    const off_t recording_size = lseek(bundle->recording, 0, SEEK_END);
    if (recording_size <= 0)
        return fail_null(error, "it has no " RECORDING_NAME " (if perf archive made it, unpack it "
                                "into ~/.debug, and give -i the recording)");
    return check_sums(bundle, (size_t)recording_size, error) ? g_steal_pointer(&bundle) : NULL;
}

void bundle_free(Bundle *bundle)
{
    fd_close(&bundle->recording);
    fd_close(&bundle->others);
    g_hash_table_unref(bundle->extents);
    g_free(bundle);
}

int bundle_recording(const Bundle *bundle)
{
    return bundle->recording;
}

GBytes *bundle_find(const Bundle *bundle, const BuildId *id, const char *item)
{
    if (!bundle)
        return NULL;
    g_autofree char *key = g_build_filename(build_id_text(id).hex, item, NULL);
    return member(bundle, key);
}
