/* Copies samples with other fields than they had. */
#pragma once

#include "commands/inject/address_shuffle.h"

typedef struct {
    bool unwinds;            /* stack copies become call chains */
    AddressShuffle *shuffle; /* NULL if addresses stay */
    bool weighs_switches;    /* those of sched_switch need a period */
    GByteArray *chain, *branches;
} SampleRewriter;

/* The caller sets the first three members. */
void sample_rewriter_init(SampleRewriter *rewriter);
void sample_rewriter_clear(SampleRewriter *rewriter);

/* What an event's attr becomes. */
Attr sample_rewriter_attr(const SampleRewriter *rewriter, const Event *event);

/* Appends the worker's sample, with the fields of `stored`. `stack` is scratch space that has
 * addresses. False if the sample would be too large for a record. */
bool sample_rewriter_pack(SampleRewriter *rewriter, Worker *worker, const Attr *stored,
                          Stack *stack, GByteArray *out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleRewriter, sample_rewriter_clear)
