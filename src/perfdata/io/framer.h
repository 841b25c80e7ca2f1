/*
 * Cuts a file or a pipe into records, and inflates the compressed ones.
 *
 * Only a record's size tells where the next one starts. To frame a file on many threads, each takes
 * a part of it and guesses where a record starts there. The guess was right if the part before ends
 * at the same offset.
 */
#pragma once

#include "perfdata/header.h"
#include "perfdata/io/stream.h"

#define DAMAGED_PAYLOAD "a record's payload is cut or damaged"

typedef struct {
    Stream outer, inner; /* the file, and the contents of its compressed records */
    bool swap;
    bool is_inflating;     /* `inner` may have more records */
    u64 compressed_offset; /* of the record that `inner` was last fed */
    bool is_compressed;    /* parts then start where a zstd frame does */
    const char *damage;    /* why the records ended, if they ended badly */
    u64 damage_offset;
} Framer;

/* For the bytes of a file from `start` to `limit`. */
Framer framer_new(const Header *header, int fd, u64 start, u64 limit, MemoryBudget *budget);
void framer_clear(Framer *framer);

/* False at the end, or at damage. */
bool framer_next(Framer *framer, FramedRecord *next);

/* The stream that has the next record, if it has any more bytes at hand. */
static inline Stream *framer_stream(Framer *framer)
{
    return framer->is_inflating ? &framer->inner : &framer->outer;
}

/* Whether the rest is in a file, and does not depend on what has been read. */
bool framer_can_split(const Framer *framer);
/* Moves a framer that can split on to where one of its parts ended. */
void framer_seek(Framer *framer, u64 offset);

/* A framer for the part of `whole` from `start`. It ends at the first place from `stop` on where
 * another part could start. */
Framer framer_part(const Framer *whole, u64 start, u64 stop);
/* Moves a part on to the first place that looks like one where a part could start. False if there
 * is none before it stops. */
bool framer_guess_start(Framer *part);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Framer, framer_clear)
