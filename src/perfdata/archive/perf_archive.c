#include "perfdata/archive/perf_archive.h"

#include "base/cursor.h"
#include "base/file/untrusted_file.h"
#include "base/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/statvfs.h>

#define RECORDING_NAME "perf.data"
/* A member with a line of "HASH KEY" for each other member, as neither libarchive's zstd nor tar
 * checksums the contents. */
#define SUMS_NAME "perch.sums"

enum {
    TAR_MAGIC_OFFSET = 257,
    TAR_PIECE_SIZE = 1 << 20,
    MOST_MEMBERS = 1 << 18,
    LONGEST_KEY = 128,
    MOST_INFLATION = 4096, /* recordings with near-identical stack copies reach some hundreds */
    ALWAYS_ALLOWED = 256 << 20, /* however small the archive */
    ROOM_LEFT = 16 << 20,
};

typedef struct {
    u64 offset, size;
} Extent;

struct PerfArchive {
    int recording, others;
    GHashTable *extents; /* in `others`, by "ID/item" */
};

typedef struct {
    void *library;
    struct archive *archive;
    GString *sums; /* while writing */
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
    tar->library = library_load(ARCHIVE_LIBRARY);
    return tar->library ||
           fail(error, ERROR_UNSUPPORTED, "archives need libarchive (install " ARCHIVE_LIBRARY ")");
}

static bool tar_fail(const Tar *tar, GError **error)
{
    const int cause = CALL(tar, archive_errno);
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail(error, ERROR_EXHAUSTED, "%s", g_strerror(cause));
    return fail(error, tar->sums ? error_kind(cause) : ERROR_DAMAGED, "%s",
                CALL(tar, archive_error_string) ?: "it is damaged");
}

/* The last two parts of a member's path. */
static const char *tar_key_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
    return before ? before + 1 : path;
}

static BuildIdText tar_sum_of(Bytes content)
{
    const BuildId sum = build_id_stand_in(content);
    return build_id_text(&sum);
}

/* Adds a symbolic link if `target` is set, and otherwise a file. */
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

static bool has_at(Bytes bytes, size_t offset, const char *magic)
{
    return bytes_equal_string(bytes_slice(bytes, offset, strlen(magic)), magic);
}

bool perf_archive_is_at(const char *path)
{
    u8 block[512];
    auto_fd fd = file_open_regular(path, &(struct stat){0});
    const ssize_t got = fd < 0 ? 0 : read(fd, block, sizeof block);
    const Bytes start = {.data = block, .size = (size_t)MAX(got, 0)};
    return has_at(start, 0, "\x28\xb5\x2f\xfd") || has_at(start, 0, "BZh") ||
           has_at(start, 0, "\x1f\x8b") || has_at(start, 0, "\3757zXZ") ||
           (has_at(start, TAR_MAGIC_OFFSET, "ustar") && !has_at(start, 0, "PERF"));
}

static bool unpack_member(PerfArchive *archive, const Tar *tar, struct archive_entry *entry)
{
    const struct stat *status = FIND(tar->library, archive_entry_stat)(entry);
    const char *key = tar_key_of(FIND(tar->library, archive_entry_pathname)(entry) ?: "");
    if (!S_ISREG(status->st_mode) || strlen(key) > LONGEST_KEY)
        return true;
    if (str_equal(key, RECORDING_NAME) || g_str_has_suffix(key, "/" RECORDING_NAME))
        return lseek(archive->recording, 0, SEEK_CUR) > 0 ||
               (CALL(tar, archive_read_data_into_fd, archive->recording) == ARCHIVE_OK &&
                futimens(archive->recording,
                         (struct timespec[]){status->st_mtim, status->st_mtim}) == 0);

    /* libelf reads headers in place, so align each file to a page. */
    const off_t page = getpagesize(),
                start = (lseek(archive->others, 0, SEEK_END) + page - 1) & -page;
    lseek(archive->others, start, SEEK_SET);
    if (CALL(tar, archive_read_data_into_fd, archive->others) != ARCHIVE_OK)
        return false;
    const Extent extent = {.offset = (u64)start,
                           .size = (u64)MAX(lseek(archive->others, 0, SEEK_END) - start, 0)};
    g_hash_table_insert(archive->extents, g_strdup(key), g_memdup2(&extent, sizeof extent));
    return true;
}

static bool has_room(int fd, u64 size)
{
    struct statvfs system;
    return fstatvfs(fd, &system) != 0 || !system.f_blocks ||
           (u64)system.f_bavail * system.f_frsize >= size + ROOM_LEFT;
}

/* Checks each member's declared size, holes included, before inflating any of it. */
static bool unpack(PerfArchive *archive, const Tar *tar, u64 packed_size, GError **error)
{
    const u64 most =
        MAX(MIN(packed_size, INT64_MAX / MOST_INFLATION) * MOST_INFLATION, ALWAYS_ALLOWED);
    u64 declared = 0;
    struct archive_entry *entry;
    for (u32 count = 0;; count++) {
        const int result = CALL(tar, archive_read_next_header, &entry);
        if (result != ARCHIVE_OK)
            return result == ARCHIVE_EOF || tar_fail(tar, error);
        if (count == MOST_MEMBERS)
            return fail(error, ERROR_EXHAUSTED, "it has over %d files", MOST_MEMBERS);
        const u64 size = (u64)FIND(tar->library, archive_entry_size)(entry);
        const u64 so_far = MAX(declared, (u64)CALL(tar, archive_filter_bytes, 0));
        if (size > most || (declared = so_far + size) > most)
            return fail(error, ERROR_EXHAUSTED,
                        "it would unpack to over %d times its size (if you trust it, unpack "
                        "it into ~/.debug, and give -i the recording)",
                        MOST_INFLATION);
        if (!has_room(archive->others, size))
            return fail(error, ERROR_EXHAUSTED,
                        "there is too little room in %s (set TMPDIR to another folder)",
                        g_get_tmp_dir());
        if (!unpack_member(archive, tar, entry))
            return tar_fail(tar, error);
    }
}

static GBytes *member(const PerfArchive *archive, const char *key)
{
    const Extent *extent = g_hash_table_lookup(archive->extents, key);
    return extent ? file_map_part(archive->others, extent->offset, extent->size) : NULL;
}

static bool check_sums(const PerfArchive *archive, u64 recording_size, GError **error)
{
    g_autoptr(GBytes) sums = member(archive, SUMS_NAME);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    u32 count = 0;
    for (Cursor lines = cursor_over(bytes_view(sums), false); cursor_left(&lines);) {
        const Bytes line = cursor_line(&lines);
        if (++count > MOST_MEMBERS || line.size > sizeof(BuildIdText) + LONGEST_KEY)
            return fail(error, ERROR_DAMAGED, "it is damaged: " SUMS_NAME " is not a list of sums");
        g_autofree char *sum = g_strndup((const char *)line.data, line.size);
        char *key = strchr(sum, ' ');
        if (!key || !g_hash_table_add(checked, g_strdup(key)))
            continue;
        *key++ = '\0';
        g_autoptr(GBytes) content = str_equal(key, RECORDING_NAME)
                                        ? file_map_part(archive->recording, 0, recording_size)
                                        : member(archive, key);
        if (content && !str_equal(tar_sum_of(bytes_view(content)).hex, sum))
            return fail(error, ERROR_DAMAGED,
                        "it is damaged: %s is not as it was packed (copy the archive again)", key);
    }
    return true;
}

static bool begin_reading(Tar *tar, int fd)
{
    tar->archive = FIND(tar->library, archive_read_new)();
    CALL(tar, archive_read_support_filter_zstd);
    CALL(tar, archive_read_support_filter_bzip2);
    CALL(tar, archive_read_support_filter_gzip);
    CALL(tar, archive_read_support_filter_xz);
    CALL(tar, archive_read_support_format_tar);
    return CALL(tar, archive_read_open_fd, fd, TAR_PIECE_SIZE) == ARCHIVE_OK;
}

bool perf_archive_holds_recording(const char *path)
{
    auto_fd fd = file_open_regular(path, &(struct stat){0});
    g_auto(Tar) tar = {0};
    struct archive_entry *entry;
    if (fd < 0 || !tar_load(&tar, NULL) || !begin_reading(&tar, fd) ||
        CALL(&tar, archive_read_next_header, &entry) != ARCHIVE_OK)
        return false;
    const char *first = FIND(tar.library, archive_entry_pathname)(entry) ?: "";
    return str_equal(first, RECORDING_NAME) || g_str_has_prefix(first, CACHE_LINKS "/");
}

PerfArchive *perf_archive_open(const char *path, GError **error)
{
    g_autoptr(PerfArchive) archive = g_new(PerfArchive, 1);
    *archive =
        (PerfArchive){.recording = -1,
                      .others = -1,
                      .extents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    struct stat status;
    auto_fd fd = file_open_regular(path, &status);
    if (fd < 0)
        return fail_null(error, error_kind(errno), "%s", g_strerror(errno));
    g_auto(Tar) tar = {0};
    if (!tar_load(&tar, error) || (archive->recording = file_open_temporary(error)) < 0 ||
        (archive->others = file_open_temporary(error)) < 0)
        return NULL;
    if (!begin_reading(&tar, fd))
        return fail_null(error, ERROR_DAMAGED,
                         "it is neither a recording nor an archive that can be read (if it "
                         "is a compressed recording, uncompress it first)");
    if (CALL(&tar, archive_filter_count) > 2) /* the file itself counts as one */
        return fail_null(error, ERROR_UNSUPPORTED,
                         "it is compressed more than once (uncompress it first)");
    const bool is_unpacked = unpack(archive, &tar, (u64)status.st_size, error);
    struct stat now;
    if (fstat(fd, &now) == 0 && file_was_rewritten(&status, &now, false)) {
        g_clear_error(error);
        return fail_null(error, ERROR_DAMAGED, "it " FILE_HAS_CHANGED);
    }
    if (!is_unpacked)
        return NULL;
    const off_t recording_size = lseek(archive->recording, 0, SEEK_END);
    if (recording_size <= 0)
        return fail_null(error, ERROR_DAMAGED,
                         "it has no " RECORDING_NAME " (if perf archive made it, unpack it "
                         "into ~/.debug, and give -i the recording)");
    return check_sums(archive, (u64)recording_size, error) ? g_steal_pointer(&archive) : NULL;
}

void perf_archive_free(PerfArchive *archive)
{
    fd_close(&archive->recording);
    fd_close(&archive->others);
    g_hash_table_unref(archive->extents);
    g_free(archive);
}

int perf_archive_recording(const PerfArchive *archive)
{
    return archive->recording;
}

GBytes *perf_archive_find(const PerfArchive *archive, const BuildId *id, const char *item)
{
    if (!archive)
        return NULL;
    g_autofree char *key = g_build_filename(build_id_text(id).hex, item, NULL);
    return member(archive, key);
}
