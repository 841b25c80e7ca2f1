/* Copies mmap records with build ids or with other addresses, or only when a sample needs them. */
#pragma once

#include "commands/inject/address_shuffle.h"

typedef struct {
    bool adds_build_ids;
    bool drops_unused;       /* a file is mapped just before its first sample */
    GHashTable *known;       /* see known_build_ids.h */
    AddressShuffle *shuffle; /* NULL if addresses stay */
    InternTable *written;    /* the parts of files that samples have needed */
} MmapRewriter;

/* The caller sets all members but the last. */
void mmap_rewriter_init(MmapRewriter *rewriter);
void mmap_rewriter_clear(MmapRewriter *rewriter);

/* For both, the new records get the trailer of `event`. */

/* Appends what takes the place of the worker's record. False if that is to be copied as it is. */
bool mmap_rewriter_replace(const MmapRewriter *rewriter, const Worker *worker, const Event *event,
                           GByteArray *out);
/* Appends the records that the worker's sample needs. `places` must have its addresses. */
void mmap_rewriter_map_sample(const MmapRewriter *rewriter, Worker *worker, const Stack *places,
                              const Event *event, GByteArray *out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MmapRewriter, mmap_rewriter_clear)
