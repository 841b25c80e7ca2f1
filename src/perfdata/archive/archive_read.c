#include "perfdata/archive/archive_contents.h"

#include "base/cursor.h"
#include "base/file/untrusted_file.h"
#include "perfdata/archive/tar.h"

#include <errno.h>
#include <sys/statvfs.h>

/* `perf archive --all` puts the builds in an archive of their own, beside the recording. */
#define INNER_ARCHIVE_NAME "perf.symbols.tar.bz2"

enum {
    TAR_MAGIC_OFFSET = 257,
    MOST_MEMBERS = 1 << 18,
    LONGEST_KEY = 128,
    MOST_INFLATION = 4096, /* recordings with near-identical stack copies reach some hundreds */
    ALWAYS_ALLOWED = 256 << 20, /* however small the archive */
    ROOM_LEFT = 16 << 20,
};

typedef struct {
    u64 offset, size;
    char folder[]; /* what comes before the key in the member's path */
} Extent;

struct PerfArchive {
    int recording, others;
    char *recording_name; /* NULL if it has none */
    u64 unpacked_size;    /* as declared */
    GHashTable *extents;  /* in `others`, by "ID/item" */
};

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

static bool is_recording(const char *key)
{
    return strchr(key, '/') ? g_str_has_suffix(key, "/" RECORDING_NAME)
                            : g_str_has_suffix(key, ".data");
}

static bool unpack_member(PerfArchive *archive, const Tar *tar, struct archive_entry *entry)
{
    const struct stat *status = FIND(tar->library, archive_entry_stat)(entry);
    const char *path = FIND(tar->library, archive_entry_pathname)(entry) ?: "";
    path += g_str_has_prefix(path, "./") ? strlen("./") : 0;
    const char *key = tar_key_of(path);
    if (!S_ISREG(status->st_mode) || strlen(key) > LONGEST_KEY || strlen(path) > PATH_MAX ||
        (is_recording(key) && archive->recording_name))
        return true;
    if (is_recording(key)) {
        archive->recording_name = g_path_get_basename(key);
        return CALL(tar, archive_read_data_into_fd, archive->recording) == ARCHIVE_OK &&
               futimens(archive->recording,
                        (struct timespec[]){status->st_mtim, status->st_mtim}) == 0;
    }

    /* libelf reads headers in place, so align each file to a page. */
    const off_t page = getpagesize(),
                start = (lseek(archive->others, 0, SEEK_END) + page - 1) & -page;
    lseek(archive->others, start, SEEK_SET);
    if (CALL(tar, archive_read_data_into_fd, archive->others) != ARCHIVE_OK)
        return false;
    Extent *extent = g_malloc0(sizeof *extent + (size_t)(key - path) + 1);
    extent->offset = (u64)start;
    extent->size = (u64)MAX(lseek(archive->others, 0, SEEK_END) - start, 0);
    memcpy(extent->folder, path, (size_t)(key - path));
    g_hash_table_insert(archive->extents, g_strdup(key), extent);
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
    struct archive_entry *entry;
    for (u32 count = 0;; count++) {
        const int result = CALL(tar, archive_read_next_header, &entry);
        if (result != ARCHIVE_OK)
            return result == ARCHIVE_EOF || tar_fail(tar, error);
        if (count == MOST_MEMBERS)
            return fail(error, ERROR_EXHAUSTED, "it has over %d files", MOST_MEMBERS);
        const u64 size = (u64)FIND(tar->library, archive_entry_size)(entry);
        const u64 so_far = MAX(archive->unpacked_size, (u64)CALL(tar, archive_filter_bytes, 0));
        if (size > most || (archive->unpacked_size = so_far + size) > most)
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

static u64 recording_size(const PerfArchive *archive)
{
    const off_t end = lseek(archive->recording, 0, SEEK_END);
    return (u64)MAX(end, 0);
}

GBytes *perf_archive_map_recording(const PerfArchive *archive, const char **name)
{
    *name = archive->recording_name;
    return recording_size(archive) ? file_map_part(archive->recording, 0, recording_size(archive))
                                   : NULL;
}

static bool check_sums(const PerfArchive *archive, GError **error)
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
        g_autoptr(GBytes) content =
            str_equal(key, RECORDING_NAME)
                ? file_map_part(archive->recording, 0, recording_size(archive))
                : member(archive, key);
        if (content && !str_equal(tar_sum_of(bytes_view(content)).hex, sum))
            return fail(error, ERROR_DAMAGED,
                        "it is damaged: %s is not as it was packed (copy the archive again)", key);
    }
    return true;
}

static void prepare_reading(Tar *tar)
{
    tar->archive = FIND(tar->library, archive_read_new)();
    CALL(tar, archive_read_support_filter_zstd);
    CALL(tar, archive_read_support_filter_bzip2);
    CALL(tar, archive_read_support_filter_gzip);
    CALL(tar, archive_read_support_filter_xz);
    CALL(tar, archive_read_support_format_tar);
}

static bool begin_reading(Tar *tar, int fd)
{
    prepare_reading(tar);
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

static bool check_filters(const Tar *tar, GError **error)
{
    return CALL(tar, archive_filter_count) <= 2 || /* the file itself counts as one */
           fail(error, ERROR_UNSUPPORTED, "it is compressed more than once (uncompress it first)");
}

static bool unpack_inner(PerfArchive *archive, u64 packed_size, GError **error)
{
    g_autoptr(GBytes) inner = member(archive, INNER_ARCHIVE_NAME);
    const Bytes bytes = bytes_view(inner);
    g_auto(Tar) tar = {0};
    if (!inner || !tar_load(&tar, error))
        return !inner;
    prepare_reading(&tar);
    return CALL(&tar, archive_read_open_memory, bytes.data, bytes.size) == ARCHIVE_OK
               ? check_filters(&tar, error) && unpack(archive, &tar, packed_size, error)
               : tar_fail(&tar, error);
}

PerfArchive *perf_archive_open_any(const char *path, GError **error)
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
    const bool is_unpacked = check_filters(&tar, error) &&
                             unpack(archive, &tar, (u64)status.st_size, error) &&
                             unpack_inner(archive, (u64)status.st_size, error);
    struct stat now;
    if (fstat(fd, &now) == 0 && file_was_rewritten(&status, &now, false)) {
        g_clear_error(error);
        return fail_null(error, ERROR_DAMAGED, "it " FILE_HAS_CHANGED);
    }
    return is_unpacked && check_sums(archive, error) ? g_steal_pointer(&archive) : NULL;
}

PerfArchive *perf_archive_open(const char *path, GError **error)
{
    g_autoptr(PerfArchive) archive = perf_archive_open_any(path, error);
    if (archive && !recording_size(archive))
        return fail_null(error, ERROR_DAMAGED,
                         "it has no " RECORDING_NAME " (if perf archive made it, give it to 'perch "
                         "archive --unpack', and give -i the recording)");
    return g_steal_pointer(&archive);
}

void perf_archive_free(PerfArchive *archive)
{
    fd_close(&archive->recording);
    fd_close(&archive->others);
    g_hash_table_unref(archive->extents);
    g_free(archive->recording_name);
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

BuildId build_id_parse(const char *text, size_t length)
{
    BuildId id = {0};
    if (length % 2 || strspn(text, "0123456789abcdefABCDEF") < length)
        return id;
    for (; id.size < MIN(length / 2, BUILD_ID_MAX); text += 2)
        id.bytes[id.size++] =
            (u8)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    return id;
}

bool perf_archive_visit(const PerfArchive *archive, CachedFileVisitor *visit, void *context,
                        GError **error)
{
    g_autoptr(GList) keys =
        g_list_sort(g_hash_table_get_keys(archive->extents), (GCompareFunc)strcmp);
    for (const GList *link = keys; link; link = link->next) {
        const char *key = link->data, *slash = strchr(key, '/');
        CachedFile file = {.id = build_id_parse(key, strcspn(key, "/"))};
        g_autoptr(GBytes) content = slash && file.id.size ? member(archive, key) : NULL;
        if (!content)
            continue;
        file.name = ((const Extent *)g_hash_table_lookup(archive->extents, key))->folder;
        file.item = slash + 1;
        file.content = content;
        if (!visit(context, &file, error))
            return false;
    }
    return true;
}
