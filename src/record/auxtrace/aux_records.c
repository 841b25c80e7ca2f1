#include "record/auxtrace/aux_records.h"

#include "perfdata/pack.h"

enum { MISC_CONTINUES = 1 };

void aux_records_pack(GByteArray *out, AuxtraceBody body, Bytes piece, bool continues)
{
    const size_t start = pack_record_start(out, RECORD_AUXTRACE, continues ? MISC_CONTINUES : 0);
    body.size = piece.size + -piece.size % sizeof(u64);
    pack_bytes(out, &body, sizeof body);
    pack_bytes(out, piece.data, piece.size);
    pack_record_end(out, start, NULL);
}

bool aux_records_continue(Cursor rest)
{
    Record next;
    return record_next(&rest, &next) && next.type == RECORD_AUXTRACE && next.misc == MISC_CONTINUES;
}

static Bytes data_of(const Record *piece)
{
    return bytes_of(piece->bytes + AUXTRACE_RECORD_SIZE, piece->size - AUXTRACE_RECORD_SIZE);
}

static bool write_pieces(Writer *writer, const Record *first, Cursor *rest, GError **error)
{
    g_autoptr(GArray) pieces = ARRAY_OF(Bytes);
    AuxtraceBody body;
    memcpy(&body, first->bytes + RECORD_HEADER_SIZE, sizeof body);
    body.size = 0;
    Record piece = *first;
    do {
        const Bytes data = data_of(&piece);
        g_array_append_val(pieces, data);
        body.size += data.size;
    } while (aux_records_continue(*rest) && record_next(rest, &piece));
    if (!writer_add_aux(writer, &body, error))
        return false;
    FOR_EACH(Bytes, data, pieces)
        if (!writer_add_plain(writer, *data, error))
            return false;
    return true;
}

/* perf searches a file for these before it decodes CoreSight, and inflates nothing meanwhile. */
static bool must_be_plain(const Record *record)
{
    return record->type == PERF_RECORD_AUX || record->type == PERF_RECORD_AUX_OUTPUT_HW_ID;
}

bool aux_records_write(Writer *writer, Bytes records, GError **error)
{
    const u8 *unwritten = records.data;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        const bool is_piece = record.type == RECORD_AUXTRACE;
        if (!is_piece && !(must_be_plain(&record) && writer_compresses(writer)))
            continue;
        if (!writer_add(writer, bytes_of(unwritten, (size_t)(record.bytes - unwritten)), error) ||
            !(is_piece ? write_pieces(writer, &record, &rest, error)
                       : writer_add_plain(writer, bytes_of(record.bytes, record.size), error)))
            return false;
        unwritten = rest.at;
    }
    return writer_add(writer, bytes_of(unwritten, (size_t)(rest.end - unwritten)), error);
}
