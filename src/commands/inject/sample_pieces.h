/* A sample cut into its fields, so that a copy can have others. It is in this machine's byte
 * order. */
#pragma once

#include "perfdata/sample.h"

typedef struct {
    Bytes fields[64]; /* by the number of the PERF_SAMPLE_ bit */
    Bytes rest;       /* after the last, as a sleep's cause is */
} SamplePieces;

/* The record must have been decoded as `sample`. */
void sample_pieces_split(SamplePieces *pieces, const Record *record, const Sample *sample,
                         const Attr *attr);
/* Packs a sample of those fields that `type` has. They must fit in a record. */
void sample_pieces_pack(const SamplePieces *pieces, u64 type, u16 misc, GByteArray *out);
size_t sample_pieces_size(const SamplePieces *pieces, u64 type);

static inline Bytes *sample_piece(SamplePieces *pieces, u64 bit)
{
    return &pieces->fields[__builtin_ctzll(bit)];
}
