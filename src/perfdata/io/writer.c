#include "perfdata/io/writer.h"

#include "base/error.h"
#include "base/file/file.h"
#include "perfdata/io/preamble.h"

#include <errno.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 1,
    DATA_SIZE_OFFSET = 48, /* in the header */
    /* perf inflates each record into a buffer of the size that the file declares. */
    MOST_PER_FLUSH = 1 << 18,
    DECLARED_BUFFER = 4 * MOST_PER_FLUSH,
};

struct Writer {
    int fd;
    RecordingForm form;
    Preamble preamble;
    u64 file_size;
    ZSTD_CCtx *compressor;
    int level;
    u64 bytes_in, bytes_out;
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
    *writer = (Writer){.fd = fd, .form = form, .level = compression_level};
    preamble_init(&writer->preamble, events);
    if (compression_level) {
        writer->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, compression_level);
    }
    return writer;
}

void writer_free(Writer *writer)
{
    preamble_clear(&writer->preamble);
    g_clear_pointer(&writer->aux_index, g_array_unref);
    ZSTD_freeCCtx(writer->compressor);
    g_free(writer);
}

void writer_set_feature(Writer *writer, Feature feature, GBytes *payload)
{
    preamble_set_feature(&writer->preamble, feature, payload);
}

bool writer_begin(Writer *writer, GError **error)
{
    g_autoptr(GByteArray) start = g_byte_array_new();
    describe_compression(writer);
    if (writer->form == FORM_FILE)
        preamble_pack_file(&writer->preamble, start);
    else if (!preamble_pack_pipe(&writer->preamble, start, error))
        return false;
    writer->preamble.data_offset = start->len;
    return write_at(writer, 0, bytes_in(start), error);
}

bool writer_add_plain(Writer *writer, Bytes records, GError **error)
{
    Preamble *preamble = &writer->preamble;
    if (!write_at(writer, preamble->data_offset + preamble->data_size, records, error))
        return false;
    preamble->data_size += records.size;
    return true;
}

/* Writes RECORD_COMPRESSED, as readers from before 2025 do not know RECORD_COMPRESSED2. */
static bool add_compressed(Writer *writer, Bytes bytes, GError **error)
{
    ZSTD_inBuffer in = {.src = bytes.data, .size = bytes.size, .pos = 0};
    for (size_t unflushed = 1; unflushed || in.pos < in.size;) {
        struct {
            struct perf_event_header header;
            u8 payload[RECORD_MAX_SIZE - 2 * RECORD_HEADER_SIZE + 1];
        } record;
        ZSTD_outBuffer out = {.dst = record.payload, .size = sizeof record.payload, .pos = 0};
        unflushed = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
        if (ZSTD_isError(unflushed))
            return fail(error, ERROR_SYSTEM, "%s", ZSTD_getErrorName(unflushed));
        record.header = (struct perf_event_header){
            .type = RECORD_COMPRESSED, .misc = 0, .size = (u16)(RECORD_HEADER_SIZE + out.pos)};
        if (!writer_add_plain(writer, bytes_of(&record, record.header.size), error))
            return false;
        writer->bytes_out += record.header.size;
    }
    writer->bytes_in += bytes.size;
    return true;
}

bool writer_add(Writer *writer, Bytes records, GError **error)
{
    if (!writer->compressor)
        return writer_add_plain(writer, records, error);
    for (Cursor rest = cursor_over(records, false); cursor_left(&rest);)
        if (!add_compressed(writer, cursor_bytes(&rest, MIN(cursor_left(&rest), MOST_PER_FLUSH)),
                            error))
            return false;
    return true;
}

bool writer_add_aux(Writer *writer, const Record *record, GError **error)
{
    const u64 entry[] = {writer->preamble.data_offset + writer->preamble.data_size,
                         AUXTRACE_RECORD_SIZE};
    const struct perf_event_header header = {
        .type = RECORD_AUXTRACE, .misc = 0, .size = AUXTRACE_RECORD_SIZE};
    writer->aux_index = writer->aux_index ?: g_array_set_size(ARRAY_OF(u64), 1);
    g_array_append_vals(writer->aux_index, entry, G_N_ELEMENTS(entry));
    g_array_index(writer->aux_index, u64, 0)++;
    return writer_add_plain(writer, bytes_of(&header, sizeof header), error) &&
           writer_add_plain(writer,
                            bytes_of(record->bytes + sizeof header, record->size - sizeof header),
                            error);
}

bool writer_checkpoint(Writer *writer, GError **error)
{
    const u64 *size = &writer->preamble.data_size;
    return writer->form == FORM_PIPE ||
           write_at(writer, DATA_SIZE_OFFSET, bytes_of(size, sizeof *size), error);
}

bool writer_finish(Writer *writer, GError **error)
{
    if (writer->form == FORM_PIPE)
        return true;
    const Preamble *preamble = &writer->preamble;
    g_autoptr(GByteArray) ending = g_byte_array_new();
    g_autoptr(GByteArray) header = g_byte_array_new();
    describe_compression(writer);
    if (writer->aux_index)
        writer_set_feature(
            writer, FEATURE_AUXTRACE,
            g_bytes_new(writer->aux_index->data, writer->aux_index->len * sizeof(u64)));
    preamble_pack_ending(preamble, ending);
    preamble_pack_header(preamble, header);
    return write_at(writer, preamble->data_offset + preamble->data_size, bytes_in(ending), error) &&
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
