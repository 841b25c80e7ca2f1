/*
 * AUXTRACE records, in the queue and in the file. In a file, the data follows the record, and may
 * be of any size. In the queue it is within the record, which can then be handled like any other,
 * so long data comes in pieces.
 */
#pragma once

#include "perfdata/auxtrace_abi.h"
#include "perfdata/io/writer.h"

enum { LARGEST_AUX_PIECE = 60 << 10 };

/* Appends a piece. One that `continues` the piece before it is joined to that in the file. */
void aux_records_pack(GByteArray *out, AuxtraceBody body, Bytes piece, bool continues);

/* Whether the next record is such a piece. It must be written together with those before it. */
bool aux_records_continue(Cursor rest);

/* As writer_add, for records that may include pieces. */
bool aux_records_write(Writer *writer, Bytes records, GError **error);
