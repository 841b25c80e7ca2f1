#include "perfdata/io/reader_state.h"

#include "base/error.h"
#include "base/file/file.h"
#include "perfdata/io/file_header.h"

#include <errno.h>
#include <fcntl.h>

static bool read_file_header(Reader *reader, GError **error)
{
    Header *header = &reader->header;
    Part *part = current_part(reader);
    const u64 file_size = part->end;
    if (!header_read_events(header, part->fd, file_size, error))
        return false;
    part->start = header->data_offset;

    u64 offset;
    if (!header->data_size) {
        note_damage(reader, "the recorder did not finish it", file_size);
    } else if (header->data_size > file_size - part->start) {
        note_damage(reader, "it is cut short", file_size);
    } else {
        part->end = part->start + header->data_size;
        if (!header_read_features(header, part->fd, file_size, &offset))
            note_damage(reader, "the details after its records are cut or damaged", offset);
    }
    /* perch keeps the size up to date as it goes, and lists the features only at the end. */
    const bool is_suspect = reader->damage.what || !header->features[FEATURE_EVENT_DESC];
    if (is_suspect && header_read_early_features(header, part->fd, file_size) &&
        !reader->damage.what) {
        note_damage(reader, "the recorder did not finish it", file_size);
        part->end = file_size;
    }
    reader->is_finished = !reader->damage.what;
    return true;
}

static bool add_part(Reader *reader, char *path, bool force, GError **error)
{
    /* Another user's FIFO is refused like any file of theirs, and not waited for. */
    struct stat status;
    const bool is_foreign = !force && stat(path, &status) == 0 && !file_owner_is_trusted(&status);
    const int flags = O_RDONLY | O_CLOEXEC | (is_foreign ? O_NONBLOCK : 0);
    Part part = {path, str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, flags), 0, 0};
    bool is_open = part.fd >= 0 && fstat(part.fd, &status) == 0;
    int cause = errno;
    part.end = is_open ? (u64)status.st_size : 0;
    part.status = is_open ? status : part.status;
    g_array_append_val(reader->parts, part);

    if (!is_open)
        return fail(error, error_kind(cause), "cannot open %s: %s%s", path, g_strerror(cause),
                    cause == ENOENT   ? " (make a recording with 'perch record', or name another)"
                    : cause == EACCES ? " (if it was recorded with sudo, read it with sudo too)"
                                      : "");
    if (!force && !str_equal(path, "-") && !file_owner_is_trusted(&status))
        return fail(error, ERROR_PERMISSION, NOT_OWNED, path);
    if (reader->parts->len == 1) {
        reader->is_seekable = S_ISREG(status.st_mode);
        reader->header.modified = reader->is_seekable ? timespec_ns(status.st_mtim) : 0;
    }
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

static bool add_data_files(Reader *reader, const char *folder, bool force, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return error_from_glib(error);
    g_autoptr(GArray) numbers = ARRAY_OF(guint64);
    guint64 found;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, "data.") &&
            g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, G_MAXINT, &found, NULL))
            g_array_append_val(numbers, found);
    g_array_sort(numbers, compare_numbers);
    FOR_EACH(guint64, number, numbers)
        if (!add_part(reader, g_strdup_printf("%s/data.%" G_GUINT64_FORMAT, folder, *number), force,
                      error))
            return false;
    if (!numbers->len || g_array_index(numbers, guint64, numbers->len - 1) >= numbers->len)
        reader->damage = (Damage){"one of its data.N files is missing", reader->path, 0};
    return true;
}

static bool read_header(Reader *reader, GError **error)
{
    reader_start_part(reader, 0);
    if (!reader->is_seekable)
        stream_init_piped(&reader->outer, current_part(reader)->fd, reader->allowance);
    stream_need(&reader->outer, PIPE_HEADER_SIZE);
    if (!header_identify(&reader->header, (Bytes){reader->outer.at, stream_left(&reader->outer)}))
        return fail(error, ERROR_DAMAGED, "%s",
                    reader->outer.failure
                        ?: stream_left(&reader->outer) ? "it is not a perf.data recording"
                                                       : "it is empty");
    if (reader->header.is_pipe) {
        stream_advance(&reader->outer, PIPE_HEADER_SIZE);
        reader_read_ahead(reader);
        return reader->header.events->len ||
               fail(error, ERROR_DAMAGED, "it ends at offset %" PRIu64 ", before naming any event",
                    reader->outer.offset);
    }
    if (!reader->is_seekable)
        return fail(error, ERROR_UNSUPPORTED,
                    "a recording in file form cannot come through a pipe (name it with -i)");
    if (!read_file_header(reader, error))
        return false;
    reader_start_part(reader, 0);
    if (reader->header.features[FEATURE_AUXTRACE] ||
        (header_sample_type(&reader->header) & PERF_SAMPLE_RAW &&
         !reader->header.features[FEATURE_TRACING_DATA]))
        reader_read_ahead(reader);
    return true;
}

static Reader *open_named(const char *path, const char *name, bool force, GError **error)
{
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    header_init(&reader->header);
    reader->path = g_strdup(name);
    reader->parts = ARRAY_OF(Part);
    reader->allowance = allowance_new();
    reader->read_ahead = ARRAY_OF(FramedRecord);
    reader->is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);

    char *first = reader->is_directory ? g_build_filename(path, "data", NULL) : g_strdup(path);
    if (reader->is_directory && !g_file_test(first, G_FILE_TEST_EXISTS) &&
        access(path, X_OK) == 0) {
        g_free(first);
        return fail_null(error, ERROR_DAMAGED,
                         "%s is a folder, and not a recording: it has no file called data", path);
    }
    if (!add_part(reader, first, force, error) ||
        (reader->is_directory && !add_data_files(reader, path, force, error)))
        return NULL;
    if (!read_header(reader, error)) {
        g_prefix_error(error, "cannot read %s: ", reader->path);
        return NULL;
    }
    if (reader->header.features[FEATURE_DIRECTORY] && !reader->is_directory)
        return fail_null(error, ERROR_INVALID,
                         "%s is only part of a recording (give -i the directory that holds it)",
                         reader->path);
    return g_steal_pointer(&reader);
}

Reader *reader_open(const char *path, bool force, GError **error)
{
    return open_named(path, str_equal(path, "-") ? "standard input" : path, force, error);
}

Reader *reader_open_descriptor(int fd, const char *name, GError **error)
{
    return open_named(fd_path(fd).text, name, true, error);
}

void reader_free(Reader *reader)
{
    FOR_EACH(FramedRecord, kept, reader->read_ahead)
        g_bytes_unref(kept->block);
    FOR_EACH(Part, part, reader->parts) {
        fd_close(&part->fd);
        g_free(part->path);
    }
    g_array_unref(reader->read_ahead);
    g_array_unref(reader->parts);
    g_atomic_rc_box_release(reader->allowance);
    g_clear_pointer(&reader->spe, spe_trace_free);
    g_bytes_unref(reader->detached);
    g_bytes_unref(reader->extension_payload);
    stream_clear(&reader->outer);
    stream_clear(&reader->inner);
    header_clear(&reader->header);
    g_free(reader->path);
    g_free(reader);
}
