#include "format/writer.h"

#include "base/error.h"
#include "base/file.h"
#include "format/packing.h"

#include <errno.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 1,
    /* perf inflates each record into a buffer of the size that the file declares. */
    MOST_PER_FLUSH = 1 << 18,
    DECLARED_BUFFER = 4 * MOST_PER_FLUSH,
};

struct Writer {
    int fd;
    const GPtrArray *events;
    u32 attr_size;
    u64 attrs_offset, data_offset, data_size, file_size;
    GBytes *features[FEATURE_COUNT];
    ZSTD_CCtx *compressor;
    int level;
    u64 bytes_in, bytes_out;
};

static bool write_at(Writer *writer, u64 offset, Bytes bytes, GError **error)
{
    if (lseek(writer->fd, (off_t)offset, SEEK_SET) < 0 ||
        !file_write_all(writer->fd, bytes.data, bytes.size))
        return fail(error, "%s", g_strerror(errno));
    writer->file_size = MAX(writer->file_size, offset + bytes.size);
    return true;
}

static void pack_attr(const Writer *writer, const Event *event, GByteArray *out)
{
    Attr attr = attr_encode(&event->attr);
    attr.size = writer->attr_size;
    pack_bytes(out, &attr, attr.size);
}

static void pack_ids(const Event *event, GByteArray *out)
{
    pack_bytes(out, event->ids->data, event->ids->len * sizeof(u64));
}

static bool write_header(Writer *writer, GError **error)
{
    u64 entry_size = writer->attr_size + SECTION_SIZE;
    u64 bitmap[FEATURE_COUNT / 64] = {0};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        bitmap[feature / 64] |= writer->features[feature] ? BIT(feature % 64) : 0;

    const u64 fields[] = {
        FILE_MAGIC,
        FILE_HEADER_SIZE,
        entry_size,
        writer->attrs_offset,
        entry_size * writer->events->len,
        writer->data_offset,
        writer->data_size,
        0,
        0,
        bitmap[0],
        bitmap[1],
        bitmap[2],
        bitmap[3],
    };
    return write_at(writer, 0, (Bytes){(const u8 *)fields, sizeof fields}, error);
}

static bool write_events(Writer *writer, GError **error)
{
    g_autoptr(GByteArray) ids = g_byte_array_new();
    g_autoptr(GByteArray) attrs = g_byte_array_new();
    FOR_EACH_POINTER(Event, event, writer->events) {
        pack_attr(writer, event, attrs);
        pack_u64(attrs, FILE_HEADER_SIZE + ids->len);
        pack_u64(attrs, event->ids->len * sizeof(u64));
        pack_ids(event, ids);
    }
    writer->attrs_offset = FILE_HEADER_SIZE + ids->len;
    writer->data_offset = writer->attrs_offset + attrs->len;
    return write_at(writer, FILE_HEADER_SIZE, bytes_in(ids), error) &&
           write_at(writer, writer->attrs_offset, bytes_in(attrs), error);
}

Writer *writer_new(int fd, const GPtrArray *events, int compression_level, GError **error)
{
    g_autoptr(Writer) writer = g_new(Writer, 1);
    *writer = (Writer){.fd = fd, .events = events, .level = compression_level};
    FOR_EACH_POINTER(Event, event, events)
        writer->attr_size = MAX(writer->attr_size, attr_encode(&event->attr).size);
    if (compression_level) {
        writer->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, compression_level);
    }
    return write_events(writer, error) && write_header(writer, error) ? g_steal_pointer(&writer)
                                                                      : NULL;
}

void writer_free(Writer *writer)
{
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        g_bytes_unref(writer->features[i]);
    ZSTD_freeCCtx(writer->compressor);
    g_free(writer);
}

bool writer_add_plain(Writer *writer, Bytes records, GError **error)
{
    if (!write_at(writer, writer->data_offset + writer->data_size, records, error))
        return false;
    writer->data_size += records.size;
    return true;
}

/* Type 81 rather than 83, which readers older than 2025 do not know. */
static bool add_compressed(Writer *writer, Bytes bytes, GError **error)
{
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    for (size_t unflushed = 1; unflushed || in.pos < in.size;) {
        struct {
            struct perf_event_header header;
            u8 payload[RECORD_MAX_SIZE - 2 * RECORD_HEADER_SIZE + 1];
        } record;
        ZSTD_outBuffer out = {record.payload, sizeof record.payload, 0};
        unflushed = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
        if (ZSTD_isError(unflushed))
            return fail(error, "%s", ZSTD_getErrorName(unflushed));
        record.header =
            (struct perf_event_header){RECORD_COMPRESSED, 0, (u16)(RECORD_HEADER_SIZE + out.pos)};
        if (!writer_add_plain(writer, (Bytes){(const u8 *)&record, record.header.size}, error))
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

void writer_set_feature(Writer *writer, Feature feature, GBytes *payload)
{
    g_bytes_unref(writer->features[feature]);
    writer->features[feature] = payload;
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
        pack_ids(event, out);
    }
    return g_byte_array_free_to_bytes(out);
}

bool writer_finish(Writer *writer, GError **error)
{
    writer_set_feature(writer, FEATURE_EVENT_DESC, describe_events(writer));
    if (writer->compressor) {
        const u32 fields[] = {0, COMPRESSION_ZSTD, (u32)writer->level,
                              (u32)writer_compression_ratio(writer), DECLARED_BUFFER};
        writer_set_feature(writer, FEATURE_COMPRESSED, g_bytes_new(fields, sizeof fields));
    }
    const u64 table_offset = writer->data_offset + writer->data_size;
    u64 first_payload = table_offset;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        first_payload += writer->features[i] ? SECTION_SIZE : 0;

    g_autoptr(GByteArray) table = g_byte_array_new();
    g_autoptr(GByteArray) payloads = g_byte_array_new();
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        if (!writer->features[i])
            continue;
        Bytes payload = bytes_view(writer->features[i]);
        pack_u64(table, first_payload + payloads->len);
        pack_u64(table, payload.size);
        pack_bytes(payloads, payload.data, payload.size);
    }
    pack_bytes(table, payloads->data, payloads->len);
    return write_at(writer, table_offset, bytes_in(table), error) && write_header(writer, error);
}

u64 writer_file_size(const Writer *writer)
{
    return writer->file_size;
}

double writer_compression_ratio(const Writer *writer)
{
    return writer->bytes_out ? (double)writer->bytes_in / (double)writer->bytes_out : 1;
}
