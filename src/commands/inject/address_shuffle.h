/* --aslr: gives each mapping a made-up address, so that a recording can be shared without telling
 * where code and data really were. Offsets within a mapping stay, and so do names. */
#pragma once

#include "base/intern.h"
#include "engine/worker.h"

typedef struct {
    InternTable *moves; /* u64: the new start, by the old start and end */
    u64 next[2];        /* the first free address of processes, and of the kernel */
    u64 unmapped;       /* how many addresses were in no mapping, and became 0 */
} AddressShuffle;

void address_shuffle_init(AddressShuffle *shuffle);
void address_shuffle_clear(AddressShuffle *shuffle);

/* The new value of an address in the mapping from `start` to `end`. */
u64 address_shuffle_within(AddressShuffle *shuffle, u64 address, u64 start, u64 end,
                           bool is_kernel);
void address_shuffle_mmap(AddressShuffle *shuffle, MmapRecord *mmap, bool is_kernel);

/* These rewrite words, which may be unaligned, as the worker's thread saw them. */
void address_shuffle_word(AddressShuffle *shuffle, Worker *worker, u8 *word);
void address_shuffle_chain(AddressShuffle *shuffle, Worker *worker, u8 *words, size_t count);
/* Rewrites a copy of the worker's record, which is neither a sample nor a mapping. False if the
 * record must be left out. */
bool address_shuffle_record(AddressShuffle *shuffle, Worker *worker, u8 *copy);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AddressShuffle, address_shuffle_clear)
