/* Copies of a sample that differ in its stack. The sample was decoded from the record, in this
 * machine's byte order, and its event has chains, registers and copies of the stack. */
#pragma once

#include "perfdata/sample.h"

static inline u16 misc_with_cut(u16 misc, Cut cut)
{
    return (u16)((misc & ~MISC_CUT_MASK) | cut << MISC_CUT_SHIFT);
}

/* Keeps only the used part of the copy, and of that at most `most` bytes. */
void sample_pack_trimmed(GByteArray *out, const Record *record, const Sample *sample, size_t most);

/* The most words of chain that the record has room for, once its copy is gone. */
size_t sample_chain_room(const Record *record, const Sample *sample);

/* Has this chain in place of the kernel's and the copy, and the registers only if `stored` does. */
void sample_pack_unwound(GByteArray *out, const Record *record, const Sample *sample,
                         const Attr *stored, Words chain, Cut cut);

/* Any sample, of an event whose only field of varying length is the chain. */
void sample_pack_plain(GByteArray *out, const Event *event, const Sample *sample);
