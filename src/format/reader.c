#include "format/reader.h"

#include "base/error.h"
#include "base/file.h"
#include "format/file_header.h"
#include "format/stream.h"

#include <errno.h>
#include <fcntl.h>

enum { LONGEST_TRACING_DATA = 256 << 20, MOST_READ_AHEAD = 1 << 20 };

/* The records of one file. A recording in directory form has several. */
typedef struct {
    char *path;
    int fd;
    u64 start, end;
} Part;

struct Reader {
    Header header;
    char *path;
    GArray *parts;
    u32 part;
    bool is_seekable, is_directory, has_ended;
    Stream outer, inner;   /* the file, and what its compressed records hold */
    bool is_inflating;     /* `inner` may have more to give */
    u64 compressed_offset; /* of the record that it was last fed */
    GBytes *detached;      /* the last record that had a payload */
    Damage damage;

    GArray *read_ahead; /* FramedRecord: a pipe's first records, kept for the caller */
    u32 replayed;
    Record extension; /* a record that the header has yet to take in */
    GBytes *extension_payload;
};

static Part *current_part(const Reader *reader)
{
    return &g_array_index(reader->parts, Part, reader->part);
}

static void note_damage(Reader *reader, const char *what, u64 offset)
{
    if (!reader->damage.what)
        reader->damage = (Damage){what, current_part(reader)->path, offset};
}

static void start_part(Reader *reader, u32 index)
{
    reader->part = index;
    const Part *part = current_part(reader);
    stream_clear(&reader->outer);
    stream_init_mapped(&reader->outer, part->fd, part->start, part->end);
    stream_clear(&reader->inner);
    stream_init_inflated(&reader->inner);
    reader->is_inflating = reader->has_ended = false;
}

typedef enum { FRAME_WHOLE, FRAME_SHORT, FRAME_IMPOSSIBLE } FrameResult;

static inline FrameResult frame(Stream *stream, bool swap, u64 offset, FramedRecord *next)
{
    if (!stream_need(stream, RECORD_HEADER_SIZE))
        return FRAME_SHORT;
    next->record = record_at(stream->at, swap, offset);
    if (next->record.size < RECORD_HEADER_SIZE)
        return FRAME_IMPOSSIBLE;
    if (!stream_need(stream, next->record.size))
        return FRAME_SHORT;
    next->record.bytes = stream->at;
    next->block = stream->block;
    next->was_compressed = stream->kind == STREAM_INFLATED;
    stream_advance(stream, next->record.size);
    return FRAME_WHOLE;
}

static bool start_inflating(Reader *reader, const Record *record)
{
    Cursor body = record_body(record);
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
    stream_feed(&reader->inner, cursor_bytes(&body, size));
    reader->is_inflating = true;
    reader->compressed_offset = record->offset;
    return !body.overrun;
}

/* Reading what follows a record may retire its block. */
static void detach(Reader *reader, FramedRecord *next)
{
    g_bytes_unref(reader->detached);
    next->block = reader->detached = g_bytes_new(next->record.bytes, next->record.size);
    next->record.bytes = bytes_view(next->block).data;
}

static bool take_tracing_data(Reader *reader, Stream *stream, FramedRecord *next)
{
    detach(reader, next);
    Cursor body = record_body(&next->record);
    u32 size = cursor_u32(&body);
    /* simpleperf puts it inside the record, and perf after. */
    bool is_inside = size <= cursor_left(&body);
    if (!is_inside && (size > LONGEST_TRACING_DATA || !stream_need(stream, size)))
        return false;
    g_bytes_unref(reader->extension_payload);
    reader->extension_payload = g_bytes_new(is_inside ? body.at : stream->at, size);
    return is_inside || stream_skip(stream, size);
}

static bool skip_aux_data(Reader *reader, Stream *stream, FramedRecord *next)
{
    detach(reader, next);
    Cursor body = record_body(&next->record);
    return stream_skip(stream, cursor_u64(&body));
}

/* Ends the current file, noting why if it ended badly. The next file of a directory may be sound.
 */
static void end_part(Reader *reader, const char *damage, u64 offset)
{
    if (damage)
        note_damage(reader, damage, offset);
    if (reader->part + 1 < reader->parts->len)
        start_part(reader, reader->part + 1);
    else
        reader->has_ended = true;
}

static const char *why_outer_ended(const Reader *reader, FrameResult result)
{
    if (result == FRAME_IMPOSSIBLE)
        return "a record has an impossible size";
    if (reader->outer.failure)
        return reader->outer.failure;
    return stream_left(&reader->outer) || stream_left(&reader->inner) ? "it ends inside a record"
                                                                      : NULL;
}

static inline bool frame_next(Reader *reader, FramedRecord *next)
{
    while (!reader->has_ended) {
        bool swap = reader->header.swap;
        if (reader->is_inflating) {
            FrameResult result = frame(&reader->inner, swap, reader->compressed_offset, next);
            if (result == FRAME_WHOLE)
                return true;
            reader->is_inflating = false;
            if (result == FRAME_IMPOSSIBLE || reader->inner.failure)
                end_part(reader, "its compressed data is corrupt", reader->compressed_offset);
            continue;
        }
        u64 offset = reader->outer.offset;
        FrameResult result = frame(&reader->outer, swap, offset, next);
        if (result == FRAME_WHOLE)
            return true;
        end_part(reader, why_outer_ended(reader, result), offset);
    }
    return false;
}

/* The reader's own part in a record that the tool wrote. False if its file can go no further. */
static bool handle_tool_record(Reader *reader, FramedRecord *next)
{
    Stream *stream = next->was_compressed ? &reader->inner : &reader->outer;
    const Record *record = &next->record;
    if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
        return !next->was_compressed && start_inflating(reader, record);
    if (record->type == RECORD_AUXTRACE)
        return skip_aux_data(reader, stream, next);
    if (record_is_tracing_data(record) && !take_tracing_data(reader, stream, next))
        return false;
    if (header_is_extended_by(&reader->header, record))
        reader->extension = *record;
    return true;
}

static inline bool read_record(Reader *reader, FramedRecord *next)
{
    reader->extension.bytes = NULL;
    while (frame_next(reader, next)) {
        if (G_LIKELY(next->record.type < RECORD_ATTR) || handle_tool_record(reader, next))
            return true;
        end_part(reader, "a record's payload is cut or damaged", next->record.offset);
    }
    return false;
}

bool reader_next(Reader *reader, FramedRecord *next)
{
    if (G_LIKELY(reader->replayed == reader->read_ahead->len))
        return read_record(reader, next);
    *next = g_array_index(reader->read_ahead, FramedRecord, reader->replayed++);
    return true;
}

bool reader_header_is_behind(const Reader *reader)
{
    return reader->extension.bytes;
}

void reader_update_header(Reader *reader)
{
    if (reader->extension.bytes &&
        !header_extend(&reader->header, &reader->extension, reader->extension_payload))
        note_damage(reader, "a description of its events is damaged", reader->extension.offset);
    reader->extension.bytes = NULL;
}

/* Takes in the records that describe the recording, which commands need at once. */
static void read_up_to_first_sample(Reader *reader)
{
    FramedRecord next;
    while (reader->read_ahead->len < MOST_READ_AHEAD && read_record(reader, &next)) {
        reader_update_header(reader);
        g_bytes_ref(next.block);
        g_array_append_val(reader->read_ahead, next);
        if (next.record.type == PERF_RECORD_SAMPLE)
            break;
    }
}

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
    return true;
}

static bool add_part(Reader *reader, char *path, bool force, GError **error)
{
    Part part = {path, str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
                 0, 0};
    struct stat status;
    bool is_open = part.fd >= 0 && fstat(part.fd, &status) == 0;
    int cause = errno;
    part.end = is_open ? (u64)status.st_size : 0;
    g_array_append_val(reader->parts, part);

    if (!is_open)
        return fail(error, "cannot open %s: %s%s", path, g_strerror(cause),
                    cause == ENOENT ? " (make a recording with 'perch record', or name one with -i)"
                                    : "");
    if (!force && !str_equal(path, "-") && !file_owner_is_trusted(&status))
        return fail(error, "%s is not owned by the current user or root (use -f to read it anyway)",
                    path);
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
        return false;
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
    start_part(reader, 0);
    if (!reader->is_seekable)
        stream_init_piped(&reader->outer, current_part(reader)->fd);
    stream_need(&reader->outer, PIPE_HEADER_SIZE);
    if (!header_identify(&reader->header, (Bytes){reader->outer.at, stream_left(&reader->outer)}))
        return fail(error, "%s",
                    reader->outer.failure
                        ?: stream_left(&reader->outer) ? "it is not a perf.data recording"
                                                       : "it is empty");
    if (reader->header.is_pipe) {
        stream_advance(&reader->outer, PIPE_HEADER_SIZE);
        read_up_to_first_sample(reader);
        return reader->header.events->len ||
               fail(error, "it ends at offset %" PRIu64 ", before naming any event",
                    reader->outer.offset);
    }
    if (!reader->is_seekable)
        return fail(error, "a recording in file form cannot come through a pipe (name it with -i)");
    if (!read_file_header(reader, error))
        return false;
    start_part(reader, 0);
    if (header_sample_type(&reader->header) & PERF_SAMPLE_RAW &&
        !reader->header.features[FEATURE_TRACING_DATA])
        read_up_to_first_sample(reader);
    return true;
}

Reader *reader_open(const char *path, bool force, GError **error)
{
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    header_init(&reader->header);
    reader->path = g_strdup(str_equal(path, "-") ? "standard input" : path);
    reader->parts = ARRAY_OF(Part);
    reader->read_ahead = ARRAY_OF(FramedRecord);
    reader->is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);

    char *first = reader->is_directory ? g_build_filename(path, "data", NULL) : g_strdup(path);
    if (reader->is_directory && !g_file_test(first, G_FILE_TEST_EXISTS) &&
        access(path, X_OK) == 0) {
        g_free(first);
        return fail_null(error, "%s is a folder, and not a recording: it has no file called data",
                         path);
    }
    if (!add_part(reader, first, force, error) ||
        (reader->is_directory && !add_data_files(reader, path, force, error)))
        return NULL;
    if (!read_header(reader, error)) {
        g_prefix_error(error, "cannot read %s: ", reader->path);
        return NULL;
    }
    if (reader->header.features[FEATURE_DIRECTORY] && !reader->is_directory)
        return fail_null(error,
                         "%s is only part of a recording (give -i the directory that holds it)",
                         reader->path);
    return g_steal_pointer(&reader);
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
    g_bytes_unref(reader->detached);
    g_bytes_unref(reader->extension_payload);
    stream_clear(&reader->outer);
    stream_clear(&reader->inner);
    header_clear(&reader->header);
    g_free(reader->path);
    g_free(reader);
}

const Header *reader_header(const Reader *reader)
{
    return &reader->header;
}

const char *reader_path(const Reader *reader)
{
    return reader->path;
}

bool reader_is_directory(const Reader *reader)
{
    return reader->is_directory;
}

bool reader_can_rewind(const Reader *reader)
{
    return !reader->header.is_pipe;
}

void reader_rewind(Reader *reader)
{
    reader->replayed = reader->read_ahead->len;
    start_part(reader, 0);
}

double reader_progress(const Reader *reader)
{
    u64 done = reader->outer.offset - current_part(reader)->start, total = 0;
    FOR_EACH(Part, part, reader->parts) {
        total += part->end - part->start;
        if (part < current_part(reader))
            done += part->end - part->start;
    }
    return reader->is_seekable && total ? (double)done / (double)total : -1;
}

const Damage *reader_damage(const Reader *reader)
{
    return &reader->damage;
}
