/* Packs a copy of a sample with its stack changed. `sample` was decoded from `record`, in this
 * machine's byte order, and its event has call chains, registers and stack copies. */
#pragma once

#include "perfdata/sample.h"

static inline u16 misc_with_cut(u16 misc, CutReason cut)
{
    return (u16)((misc & ~MISC_CUT_MASK) | cut << MISC_CUT_SHIFT);
}

/* Keeps only the used part of the copy, and of that at most `most` bytes. */
void sample_pack_trimmed(GByteArray *out, const Record *record, const Sample *sample, size_t most);

/* Overwrites the period in the bytes of a sample that has one. */
void sample_set_period(u8 *record, const Attr *attr, u64 period);

/* The most words of chain that the record has room for, once its copy is gone. */
size_t sample_chain_room(const Record *record, const Sample *sample);

/* Replaces the kernel's chain and the stack copy with `chain`. Keeps the registers only if `stored`
 * has them. */
void sample_pack_unwound(GByteArray *out, const Record *record, const Sample *sample,
                         const Attr *stored, Words chain, CutReason cut);

/* Packs a sample from scratch. Of the fields of variable length, the event may have only a call
 * chain, a branch stack, and raw data that ends on a whole word. */
void sample_pack_plain(GByteArray *out, const Event *event, const Sample *sample);
/* Packs the sample_id trailer that ends a record of another type. */
void sample_pack_trailer(GByteArray *out, const Event *event, const Sample *sample);
