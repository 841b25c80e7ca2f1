#include "perfdata/io/reader.h"

#include "base/file/file.h"
#include "perfdata/io/file_header.h"
#include "perfdata/spe/spe_trace.h"

enum { LONGEST_TRACING_DATA = 256 << 20, MOST_READ_AHEAD = 1 << 20, LONGEST_AUX_DATA = 1 << 30 };

struct Reader {
    Header header;
    char *path;
    GArray *files; /* InputFile */
    u32 file;      /* the index of the one being read */
    bool is_seekable, is_directory, has_ended;
    bool is_finished; /* no recorder is still adding to it */
    Framer framer;
    GBytes *detached; /* a copy of the last record that had a payload after it */
    MemoryBudget *budget;
    Damage damage, change;

    GArray *read_ahead; /* FramedRecord: the first records, kept for the caller */
    u32 replayed;
    Record extension; /* a record that has yet to be added to the header */
    GBytes *extension_payload;
    SpeTrace *spe;    /* NULL unless there is Arm SPE data */
    AuxIndex *aux;    /* NULL unless there is an instruction trace */
    bool is_indexing; /* this is the first pass over such a trace */
};

static inline InputFile *current_file(const Reader *reader)
{
    return &g_array_index(reader->files, InputFile, reader->file);
}

static Damage damage_in(const Reader *reader, const InputFile *file, const char *what, u64 offset)
{
    return (Damage){
        .what = what, .path = reader->is_directory ? file->path : reader->path, .offset = offset};
}

static void note_damage(Reader *reader, const char *what, u64 offset)
{
    if (!reader->damage.what)
        reader->damage = damage_in(reader, current_file(reader), what, offset);
}

static void start_file(Reader *reader, u32 index)
{
    reader->file = index;
    const InputFile *file = current_file(reader);
    framer_clear(&reader->framer);
    reader->framer = framer_new(&reader->header, file->fd, file->start, MAX(file->start, file->end),
                                reader->budget);
    reader->has_ended = false;
}

/* Copies the record, as reading its payload may free its block. */
static void detach(Reader *reader, FramedRecord *next)
{
    g_bytes_unref(reader->detached);
    next->block = reader->detached = g_bytes_new(next->record.bytes, next->record.size);
    next->record.bytes = bytes_view(next->block).data;
    next->fd = -1;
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

/* A truncated chunk is still used, as it starts with whole packets. */
static bool take_aux_data(Reader *reader, Stream *stream, FramedRecord *next)
{
    detach(reader, next);
    if (reader->is_indexing) {
        const char *damage = aux_index_add(reader->aux, &next->record, stream);
        note_damage(reader, damage, next->record.offset);
        return !damage;
    }
    Cursor body = record_body(&next->record);
    const u64 size = cursor_u64(&body);
    if (!reader->spe || size > LONGEST_AUX_DATA)
        return !reader->spe && stream_skip(stream, size);
    GByteArray *packets = g_byte_array_new();
    while (packets->len < size && stream_need(stream, 1)) {
        const size_t step = MIN(size - packets->len, stream_left(stream));
        g_byte_array_append(packets, stream->at, (guint)step);
        stream_advance(stream, step);
    }
    const bool is_whole = packets->len == size;
    spe_trace_add(reader->spe, &next->record, g_byte_array_free_to_bytes(packets));
    return is_whole;
}

/* Ends the current file, and notes any damage. A directory's next file may still be intact. */
static void end_file(Reader *reader, const char *damage, u64 offset)
{
    if (damage)
        note_damage(reader, damage, offset);
    if (reader->file + 1 < reader->files->len)
        start_file(reader, reader->file + 1);
    else
        reader->has_ended = true;
}

static inline bool frame_next(Reader *reader, FramedRecord *next)
{
    while (!reader->has_ended) {
        if (framer_next(&reader->framer, next))
            return true;
        end_file(reader, reader->framer.damage, reader->framer.damage_offset);
    }
    return false;
}

/* Handles the synthesized records that affect reading. Returns false if the file cannot be read
 * further. */
static bool handle_tool_record(Reader *reader, FramedRecord *next)
{
    Stream *stream = next->was_compressed ? &reader->framer.inner : &reader->framer.outer;
    const Record *record = &next->record;
    if (record->type == RECORD_AUXTRACE)
        return take_aux_data(reader, stream, next);
    if (record_is_tracing_data(record) && !take_tracing_data(reader, stream, next))
        return false;
    if (header_is_extended_by(&reader->header, record))
        reader->extension = *record;
    return true;
}

static inline bool read_from_file(Reader *reader, FramedRecord *next)
{
    while (frame_next(reader, next)) {
        if (G_LIKELY(next->record.type < RECORD_ATTR) || handle_tool_record(reader, next))
            return true;
        end_file(reader, DAMAGED_PAYLOAD, next->record.offset);
    }
    return false;
}

static bool read_with_spe(Reader *reader, FramedRecord *next)
{
    if (spe_trace_next(reader->spe, false, next))
        return true;
    if (!read_from_file(reader, next))
        return spe_trace_next(reader->spe, true, next);
    spe_trace_observe(reader->spe, &next->record);
    return true;
}

static inline bool read_record(Reader *reader, FramedRecord *next)
{
    reader->extension.bytes = NULL;
    if (G_UNLIKELY(reader->spe))
        return read_with_spe(reader, next);
    const bool has_record = read_from_file(reader, next);
    if (G_UNLIKELY(reader->is_indexing)) {
        reader->is_indexing = has_record;
        if (has_record)
            aux_index_observe(reader->aux, &next->record);
        else
            aux_index_finish(reader->aux);
    }
    return has_record;
}

bool reader_next(Reader *reader, FramedRecord *next)
{
    if (G_LIKELY(reader->replayed == reader->read_ahead->len))
        return read_record(reader, next);
    *next = g_array_index(reader->read_ahead, FramedRecord, reader->replayed++);
    return true;
}

Framer *reader_framer(Reader *reader)
{
    const bool is_in_step =
        !reader->spe && !reader->is_indexing && reader->replayed == reader->read_ahead->len;
    return is_in_step && !reader->has_ended ? &reader->framer : NULL;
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

/* The record that describes a trace may come after some that it needs. */
static void start_trace(Reader *reader, const Record *info)
{
    reader->spe = spe_trace_new(&reader->header, info);
    reader->aux = aux_index_new(&reader->header, info);
    reader->is_indexing = reader->aux;
    FOR_EACH(FramedRecord, earlier, reader->read_ahead)
        if (reader->spe)
            spe_trace_observe(reader->spe, &earlier->record);
        else if (reader->aux)
            aux_index_observe(reader->aux, &earlier->record);
}

/* Applies the records before the first sample, which may describe the recording, and keeps them for
 * the caller. */
static void read_to_first_sample(Reader *reader)
{
    FramedRecord next;
    while (reader->read_ahead->len < MOST_READ_AHEAD && read_record(reader, &next)) {
        reader_update_header(reader);
        g_bytes_ref(next.block);
        g_array_append_val(reader->read_ahead, next);
        if (next.record.type == RECORD_AUXTRACE_INFO && !reader->spe && !reader->aux)
            start_trace(reader, &next.record);
        if (next.record.type == PERF_RECORD_SAMPLE || next.record.type == RECORD_AUXTRACE)
            break;
    }
}

static bool read_file_header(Reader *reader, GError **error)
{
    Header *header = &reader->header;
    InputFile *file = current_file(reader);
    const u64 file_size = file->end;
    if (!header_read_events(header, file, error))
        return false;
    file->start = header->data_offset;

    u64 offset;
    if (!header->data_size) {
        note_damage(reader, "the recorder did not finish it", file_size);
    } else if (header->data_size > file_size - file->start) {
        note_damage(reader, "it is cut short", file_size);
    } else {
        file->end = file->start + header->data_size;
        if (!header_read_features(header, file, &offset))
            note_damage(reader, "the details after its records are cut or damaged", offset);
    }
    /* perch updates the size as it records, and writes the final features only at the end. */
    const bool may_be_unfinished =
        reader->damage.what || (header->events->len && !header->features[FEATURE_EVENT_DESC]);
    if (may_be_unfinished && header_read_early_features(header, file) && !reader->damage.what) {
        note_damage(reader, "the recorder did not finish it", file_size);
        file->end = file_size;
    }
    reader->is_finished = !reader->damage.what;
    return true;
}

/* A file that is not finished has no features to say so. */
static bool may_have_trace(const Reader *reader)
{
    FOR_EACH_POINTER(Event, event, reader->header.events)
        if (!reader->is_finished && event->attr.type >= PERF_TYPE_MAX)
            return true;
    return reader->header.features[FEATURE_AUXTRACE];
}

static bool read_header(Reader *reader, GError **error)
{
    start_file(reader, 0);
    Stream *input = &reader->framer.outer;
    if (!reader->is_seekable)
        input->kind = STREAM_PIPED;
    if (!stream_need(input, PIPE_HEADER_SIZE) && input->failure)
        return fail(error, error_kind(input->cause), "%s", input->failure);
    if (!header_identify(&reader->header, bytes_of(input->at, stream_left(input))))
        return fail(error, ERROR_DAMAGED, "%s",
                    stream_left(input) ? "it is not a perf.data recording" : "it is empty");
    if (reader->header.is_pipe) {
        stream_advance(input, PIPE_HEADER_SIZE);
        reader->framer.swap = reader->header.swap;
        read_to_first_sample(reader);
        return reader->header.events->len ||
               fail(error, ERROR_DAMAGED, "it ends at offset %#" PRIx64 ", before naming any event",
                    input->offset);
    }
    if (!reader->is_seekable)
        return fail(error, ERROR_UNSUPPORTED,
                    "a recording in file form cannot come through a pipe (name it with -i)");
    if (!read_file_header(reader, error))
        return false;
    start_file(reader, 0);
    if (!reader->header.events->len)
        return true;
    if (may_have_trace(reader) || (header_sample_type(&reader->header) & PERF_SAMPLE_RAW &&
                                   !reader->header.features[FEATURE_TRACING_DATA]))
        read_to_first_sample(reader);
    return true;
}

static Reader *open_named(const char *path, const char *name, bool force, GError **error)
{
    const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    bool lacks_one = false;
    GArray *files = is_directory ? input_files_open_directory(path, force, &lacks_one, error)
                                 : input_files_open_one(path, force, error);
    if (!files)
        return NULL;
    const struct stat *first = &g_array_index(files, InputFile, 0).status;
    g_autoptr(Reader) reader = g_new(Reader, 1);
    *reader = (Reader){
        .path = g_strdup(name),
        .files = files,
        .is_seekable = S_ISREG(first->st_mode),
        .is_directory = is_directory,
        .budget = memory_budget_new(),
        .read_ahead = ARRAY_OF(FramedRecord),
    };
    header_init(&reader->header);
    reader->header.modified = reader->is_seekable ? timespec_ns(first->st_mtim) : 0;
    if (lacks_one)
        reader->damage =
            (Damage){.what = "one of its data.N files is missing", .path = reader->path};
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

/* Takes ownership of `opened`, which may be NULL. */
static Reader *require_events(Reader *opened, GError **error)
{
    g_autoptr(Reader) reader = opened;
    if (reader && !reader->header.events->len)
        return fail_null(error, ERROR_DAMAGED, "cannot read %s: it lists no events%s", reader->path,
                         reader->header.features[FEATURE_CPU_DOMAINS]
                             ? " (see 'perch sched stats report')"
                             : "");
    return g_steal_pointer(&reader);
}

Reader *reader_open_without_events(const char *path, bool force, GError **error)
{
    return open_named(path, str_equal(path, "-") ? "standard input" : path, force, error);
}

Reader *reader_open(const char *path, bool force, GError **error)
{
    return require_events(reader_open_without_events(path, force, error), error);
}

Reader *reader_open_descriptor(int fd, const char *name, GError **error)
{
    return require_events(open_named(fd_path(fd).text, name, true, error), error);
}

void reader_free(Reader *reader)
{
    FOR_EACH(FramedRecord, kept, reader->read_ahead)
        g_bytes_unref(kept->block);
    g_array_unref(reader->read_ahead);
    g_array_unref(reader->files);
    g_atomic_rc_box_release(reader->budget);
    reader_skip_trace(reader);
    g_bytes_unref(reader->detached);
    g_bytes_unref(reader->extension_payload);
    framer_clear(&reader->framer);
    header_clear(&reader->header);
    g_free(reader->path);
    g_free(reader);
}

const Header *reader_header(const Reader *reader)
{
    return &reader->header;
}

Header *reader_header_to_extend(Reader *reader)
{
    return &reader->header;
}

const char *reader_path(const Reader *reader)
{
    return reader->path;
}

int reader_descriptor(const Reader *reader)
{
    return g_array_index(reader->files, InputFile, 0).fd;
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
    if (reader->spe)
        spe_trace_rewind(reader->spe);
    start_file(reader, 0);
}

double reader_progress(const Reader *reader)
{
    u64 done = reader->framer.outer.offset - current_file(reader)->start, total = 0;
    FOR_EACH(InputFile, file, reader->files) {
        total += file->end - file->start;
        if (file < current_file(reader))
            done += file->end - file->start;
    }
    return reader->is_seekable && total ? (double)done / (double)total : -1;
}

static const InputFile *find_changed_file(const Reader *reader, u64 *cut_at)
{
    FOR_EACH(InputFile, file, reader->files)
        if (input_file_has_changed(file, !reader->is_finished, cut_at))
            return file;
    return NULL;
}

void reader_note_failure(Reader *reader)
{
    file_note_shrunk(current_file(reader)->fd);
    note_damage(reader, "a part of it could not be read", current_file(reader)->start);
}

bool reader_has_changed(const Reader *reader)
{
    return find_changed_file(reader, &(u64){0});
}

/* A changed file is the cause of any other damage, so it comes first. */
const Damage *reader_damage(Reader *reader)
{
    u64 cut_at;
    const InputFile *changed = find_changed_file(reader, &cut_at);
    if (!changed)
        return &reader->damage;
    reader->change = damage_in(reader, changed, "it " FILE_HAS_CHANGED, cut_at);
    return &reader->change;
}

const AuxIndex *reader_instruction_trace(const Reader *reader)
{
    return reader->aux;
}

bool reader_decodes_spe(const Reader *reader)
{
    return reader->spe;
}

void reader_skip_trace(Reader *reader)
{
    g_clear_pointer(&reader->spe, spe_trace_free);
    g_clear_pointer(&reader->aux, aux_index_free);
    reader->is_indexing = false;
}

u64 reader_broken_operations(const Reader *reader)
{
    return reader->spe ? spe_trace_broken(reader->spe) : 0;
}
