#include "perfdata/io/writer.h"

#include "base/file/file.h"
#include "perfdata/pack.h"

#include <errno.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 1,
    DATA_SIZE_OFFSET = 48, /* in the header */
    LARGEST_BODY = RECORD_MAX_SIZE / 8 * 8 - RECORD_HEADER_SIZE,
    /* perf inflates each record into a buffer of the size that the file declares. */
    MOST_PER_FLUSH = 1 << 18,
    FRAME_SIZE = 1 << 20, /* zstd frames are independent, so a reader can inflate many at once */
    DECLARED_BUFFER = 4 * MOST_PER_FLUSH,
};

struct Writer {
    int fd;
    RecordingForm form;
    const GPtrArray *events;
    u32 attr_size;
    GBytes *features[FEATURE_COUNT];
    u64 placed_at[FEATURE_COUNT]; /* each feature's offset in the file; 0 if not written yet */
    u64 attrs_offset, data_offset, data_size, file_size;
    ZSTD_CCtx *compressor;
    int level;
    u64 bytes_in, bytes_out, bytes_in_frame;
    GArray *aux_index; /* u64: the count, and then each record's offset and size; or NULL */
};

/* A pipe is only ever written in order. */
static bool write_at(Writer *writer, u64 offset, Bytes bytes, GError **error)
{
    if ((writer->form == FORM_FILE && lseek(writer->fd, (off_t)offset, SEEK_SET) < 0) ||
        !file_write_all(writer->fd, bytes.data, bytes.size))
        return fail(error, error_kind(errno), "%s", g_strerror(errno));
    writer->file_size = MAX(writer->file_size, offset + bytes.size);
    return true;
}

static void pack_attr(const Writer *writer, const Event *event, GByteArray *out)
{
    Attr attr = attr_encode(&event->attr);
    attr.size = writer->attr_size;
    pack_bytes(out, &attr, attr.size);
}

static void pack_ids(const Event *event, size_t most, GByteArray *out)
{
    pack_bytes(out, event->ids->data, MIN(event->ids->len, most) * sizeof(u64));
}

static GBytes *describe_events(const Writer *writer)
{
    GByteArray *out = g_byte_array_new();
    pack_u32(out, writer->events->len);
    pack_u32(out, writer->attr_size);
    FOR_EACH_POINTER(Event, event, writer->events) {
        pack_attr(writer, event, out);
        pack_u32(out, event->ids->len);
        pack_feature_string(out, event->name);
        pack_ids(event, SIZE_MAX, out);
    }
    return g_byte_array_free_to_bytes(out);
}

static GBytes *describe_groups(const GPtrArray *events)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    u32 count = 0;
    FOR_EACH_POINTER(Event, event, events) {
        if (!event->group_name)
            continue;
        count++;
        pack_feature_string(out, *event->group_name ? event->group_name : ANONYMOUS_GROUP);
        pack_u32(out, event->index);
        pack_u32(out, event_group_end(events, event->index) - event->index);
    }
    g_byte_array_prepend(out, (const u8 *)&count, sizeof count);
    return count ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

static void describe_compression(Writer *writer)
{
    const u32 fields[] = {0, COMPRESSION_ZSTD, (u32)writer->level,
                          (u32)writer_compression_ratio(writer), DECLARED_BUFFER};
    if (writer->compressor)
        writer_set_feature(writer, FEATURE_COMPRESSED, g_bytes_new(fields, sizeof fields));
}

Writer *writer_new(int fd, RecordingForm form, const GPtrArray *events, int compression_level)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.fd = fd,
                       .form = form,
                       .events = events,
                       .level = compression_level,
                       .attr_size = PERF_ATTR_SIZE_VER0};
    FOR_EACH_POINTER(Event, event, events)
        writer->attr_size = MAX(writer->attr_size, attr_encode(&event->attr).size);
    writer->features[FEATURE_EVENT_DESC] = events->len ? describe_events(writer) : NULL;
    writer->features[FEATURE_GROUP_DESC] = describe_groups(events);
    if (compression_level) {
        writer->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, compression_level);
    }
    return writer;
}

void writer_free(Writer *writer)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        g_bytes_unref(writer->features[feature]);
    g_clear_pointer(&writer->aux_index, g_array_unref);
    ZSTD_freeCCtx(writer->compressor);
    g_free(writer);
}

void writer_set_feature(Writer *writer, Feature feature, GBytes *payload)
{
    g_bytes_unref(writer->features[feature]);
    writer->features[feature] = payload;
    writer->placed_at[feature] = 0;
}

static void pack_section(GByteArray *out, u64 offset, u64 size)
{
    pack_u64(out, offset);
    pack_u64(out, size);
}

static void pack_bitmap(const Writer *writer, GByteArray *out)
{
    u64 bitmap[FEATURE_COUNT / 64] = {0};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        bitmap[feature / 64] |= writer->features[feature] ? BIT(feature % 64) : 0;
    pack_bytes(out, bitmap, sizeof bitmap);
}

/* A table that starts at `offset`, then the features that the file does not have yet. */
static void pack_features(const Writer *writer, u64 offset, u64 *placed_at, GByteArray *out)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        offset += writer->features[feature] ? SECTION_SIZE : 0;
    g_autoptr(GByteArray) payloads = g_byte_array_new();
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        Bytes payload = bytes_view(writer->features[feature]);
        if (!writer->features[feature])
            continue;
        if (!placed_at[feature]) {
            placed_at[feature] = offset + payloads->len;
            pack_bytes(payloads, payload.data, payload.size);
        }
        pack_section(out, placed_at[feature], payload.size);
    }
    pack_bytes(out, payloads->data, payloads->len);
}

static void pack_header(const Writer *writer, GByteArray *out)
{
    const u64 entry_size = writer->attr_size + SECTION_SIZE;
    pack_u64(out, FILE_MAGIC);
    pack_u64(out, FILE_HEADER_SIZE);
    pack_u64(out, entry_size);
    pack_section(out, writer->attrs_offset, entry_size * writer->events->len);
    pack_section(out, writer->data_offset, writer->data_size);
    pack_section(out, 0, 0); /* event types, which no reader needs */
    /* The table follows the records, so without them there is none. */
    if (writer->data_size)
        pack_bitmap(writer, out);
    else
        pack_zeros(out, FEATURE_COUNT / 8);
}

/* All that comes before the records, in file form. */
static void pack_file_start(Writer *writer, GByteArray *out)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_autoptr(GByteArray) attrs = g_byte_array_new();
    FOR_EACH_POINTER(Event, event, writer->events) {
        pack_attr(writer, event, attrs);
        pack_section(attrs, FILE_HEADER_SIZE + body->len, event->ids->len * sizeof(u64));
        pack_ids(event, SIZE_MAX, body);
    }
    writer->attrs_offset = FILE_HEADER_SIZE + body->len;
    pack_bytes(body, attrs->data, attrs->len);
    pack_bytes(body, EARLY_FEATURES_MAGIC, strlen(EARLY_FEATURES_MAGIC));
    pack_bitmap(writer, body);
    pack_features(writer, FILE_HEADER_SIZE + body->len, writer->placed_at, body);
    pack_zeros(body, -body->len % sizeof(u64));
    writer->data_offset = FILE_HEADER_SIZE + body->len;
    pack_header(writer, out);
    pack_bytes(out, body->data, body->len);
}

static void pack_feature_records(const Writer *writer, bool are_empty, GByteArray *out)
{
    for (Feature feature = FEATURE_HOSTNAME; feature < FEATURE_COUNT; feature++) {
        const Bytes payload = bytes_view(writer->features[feature]);
        /* An index of offsets in the file is of no use here, and perf refuses one. */
        if (!writer->features[feature] || feature == FEATURE_AUXTRACE ||
            (payload.size == 0) != are_empty || payload.size + sizeof(u64) > LARGEST_BODY)
            continue;
        size_t start = pack_record_start(out, RECORD_FEATURE, 0);
        pack_u64(out, feature);
        pack_bytes(out, payload.data, payload.size);
        pack_record_end(out, start, NULL);
    }
}

/* Tracing data is too large for a record, so it follows one. */
static void pack_tracing_data(Bytes payload, GByteArray *out)
{
    const size_t padding = -payload.size % sizeof(u64);
    size_t start = pack_record_start(out, RECORD_TRACING_DATA, 0);
    pack_u32(out, (u32)(payload.size + padding));
    pack_record_end(out, start, NULL);
    pack_bytes(out, payload.data, payload.size);
    pack_zeros(out, padding);
}

/* All that comes before the records, in pipe form. */
static bool pack_pipe_start(const Writer *writer, GByteArray *out, GError **error)
{
    const size_t most_ids = (LARGEST_BODY - writer->attr_size) / sizeof(u64);
    pack_u64(out, FILE_MAGIC);
    pack_u64(out, PIPE_HEADER_SIZE);
    FOR_EACH_POINTER(Event, event, writer->events) {
        /* With only one event, its records need no ids. */
        if (event->ids->len > most_ids &&
            (writer->events->len > 1 || event->attr.sample_type & PERF_SAMPLE_READ))
            return fail(error, ERROR_EXHAUSTED,
                        "a pipe cannot describe an event that is open on over %zu threads and CPUs "
                        "(record to a file, or use -a)",
                        most_ids);
        size_t start = pack_record_start(out, RECORD_ATTR, 0);
        pack_attr(writer, event, out);
        pack_ids(event, most_ids, out);
        pack_record_end(out, start, NULL);
    }
    /* perf 7 takes an empty feature for the end of them, so those go last. */
    pack_feature_records(writer, false, out);
    pack_feature_records(writer, true, out);
    FOR_EACH_POINTER(Event, event, writer->events)
        pack_event_update(out, event, EVENT_UPDATE_NAME, bytes_of_string(event->name));
    if (writer->features[FEATURE_TRACING_DATA])
        pack_tracing_data(bytes_view(writer->features[FEATURE_TRACING_DATA]), out);
    return true;
}

bool writer_begin(Writer *writer, GError **error)
{
    g_autoptr(GByteArray) start = g_byte_array_new();
    describe_compression(writer);
    if (writer->form == FORM_FILE)
        pack_file_start(writer, start);
    else if (!pack_pipe_start(writer, start, error))
        return false;
    writer->data_offset = start->len;
    return write_at(writer, 0, bytes_in(start), error);
}

bool writer_add_plain(Writer *writer, Bytes records, GError **error)
{
    if (!write_at(writer, writer->data_offset + writer->data_size, records, error))
        return false;
    writer->data_size += records.size;
    return true;
}

/* Writes RECORD_COMPRESSED, as readers from before 2025 do not know RECORD_COMPRESSED2. */
static bool add_compressed(Writer *writer, Bytes bytes, GError **error)
{
    const bool ends_frame = writer->bytes_in_frame + bytes.size >= FRAME_SIZE;
    writer->bytes_in_frame = ends_frame ? 0 : writer->bytes_in_frame + bytes.size;
    ZSTD_inBuffer in = {.src = bytes.data, .size = bytes.size};
    for (size_t unflushed = 1; unflushed || in.pos < in.size;) {
        struct {
            struct perf_event_header header;
            u8 payload[RECORD_MAX_SIZE - 2 * RECORD_HEADER_SIZE + 1];
        } record;
        ZSTD_outBuffer out = {.dst = record.payload, .size = sizeof record.payload};
        unflushed = ZSTD_compressStream2(writer->compressor, &out, &in,
                                         ends_frame ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(unflushed))
            return fail(error, ERROR_SYSTEM, "%s", ZSTD_getErrorName(unflushed));
        record.header = (struct perf_event_header){.type = RECORD_COMPRESSED,
                                                   .size = (u16)(RECORD_HEADER_SIZE + out.pos)};
        if (!writer_add_plain(writer, bytes_of(&record, record.header.size), error))
            return false;
        writer->bytes_out += record.header.size;
    }
    writer->bytes_in += bytes.size;
    return true;
}

/* A frame must end where a record does. */
static Bytes take_for_flush(Cursor *rest)
{
    Cursor ahead = *rest;
    for (Record record; ahead.at - rest->at < MOST_PER_FLUSH && record_next(&ahead, &record);)
        continue;
    return cursor_bytes(rest, (size_t)(ahead.at - rest->at));
}

bool writer_add(Writer *writer, Bytes records, GError **error)
{
    if (!writer->compressor)
        return writer_add_plain(writer, records, error);
    for (Cursor rest = cursor_over(records, false); cursor_left(&rest);)
        if (!add_compressed(writer, take_for_flush(&rest), error))
            return false;
    return true;
}

bool writer_add_aux(Writer *writer, const AuxtraceBody *body, GError **error)
{
    const u64 entry[] = {writer->data_offset + writer->data_size, AUXTRACE_RECORD_SIZE};
    const struct {
        struct perf_event_header header;
        AuxtraceBody body;
    } record = {{.type = RECORD_AUXTRACE, .size = AUXTRACE_RECORD_SIZE}, *body};
    writer->aux_index = writer->aux_index ?: g_array_set_size(ARRAY_OF(u64), 1);
    g_array_append_vals(writer->aux_index, entry, G_N_ELEMENTS(entry));
    g_array_index(writer->aux_index, u64, 0)++;
    return writer_add_plain(writer, bytes_of(&record, sizeof record), error);
}

bool writer_checkpoint(Writer *writer, GError **error)
{
    const u64 *size = &writer->data_size;
    return writer->form == FORM_PIPE ||
           write_at(writer, DATA_SIZE_OFFSET, bytes_of(size, sizeof *size), error);
}

bool writer_finish(Writer *writer, GError **error)
{
    if (writer->form == FORM_PIPE)
        return true;
    const u64 end = writer->data_offset + writer->data_size;
    g_autoptr(GByteArray) ending = g_byte_array_new();
    g_autoptr(GByteArray) header = g_byte_array_new();
    describe_compression(writer);
    if (writer->aux_index)
        writer_set_feature(
            writer, FEATURE_AUXTRACE,
            g_bytes_new(writer->aux_index->data, writer->aux_index->len * sizeof(u64)));
    /* Place the features in a copy, as a later call writes over this ending. */
    g_autofree u64 *placed_at = g_memdup2(writer->placed_at, sizeof writer->placed_at);
    pack_features(writer, end, placed_at, ending);
    pack_header(writer, header);
    return write_at(writer, end, bytes_in(ending), error) &&
           write_at(writer, 0, bytes_in(header), error);
}

bool writer_compresses(const Writer *writer)
{
    return writer->compressor;
}

u64 writer_file_size(const Writer *writer)
{
    return writer->file_size;
}

double writer_compression_ratio(const Writer *writer)
{
    return writer->bytes_out ? (double)writer->bytes_in / (double)writer->bytes_out : 1;
}
