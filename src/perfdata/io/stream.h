/*
 * Bytes from a file, a pipe or a zstd stream, a block at a time. A block is reference-counted, so
 * whoever keeps a record keeps its block, and the rest of the input takes no memory.
 */
#pragma once

#include "base/cursor.h"

#include <zstd.h>

/* How much memory the blocks of a reader's streams may still take. Free it with
 * g_atomic_rc_box_release. */
typedef struct MemoryBudget MemoryBudget;
MemoryBudget *memory_budget_new(void);

typedef struct {
    const u8 *at, *end; /* the unread part of the block */
    GBytes *block;
    u64 offset;          /* of `at`, from the start of the input */
    const char *failure; /* why the input ended, if it ended badly */
    int cause;           /* the errno of that failure; 0 for corrupt data */

    /* To start a stream, set its kind, and `fd`, `offset`, `limit` and `budget` as that needs. */
    enum { STREAM_MAPPED, STREAM_COPIED, STREAM_PIPED, STREAM_INFLATED } kind;
    int fd;        /* which the stream does not own */
    u64 limit;     /* in a file: where to stop */
    u64 stop;      /* in a file: if set, little after this offset is likely to be wanted */
    u8 *space_end; /* unless mapped: how far the block can be filled */
    MemoryBudget *budget;
    ZSTD_DStream *inflater;
    ZSTD_inBuffer compressed;
    bool is_inside_frame; /* what zstd is fed next depends on what it has had */
} Stream;

void stream_clear(Stream *stream);

/* Gives an inflated stream more to read, once it has run dry. The bytes are not copied. */
void stream_feed(Stream *stream, Bytes compressed);

bool stream_refill(Stream *stream, size_t size);

static inline size_t stream_left(const Stream *stream)
{
    return (size_t)(stream->end - stream->at);
}

/* Makes `size` bytes readable at `at`, or as many as there are. False if there are fewer. */
static inline bool stream_need(Stream *stream, size_t size)
{
    return stream_left(stream) >= size || stream_refill(stream, size);
}

static inline void stream_advance(Stream *stream, size_t size)
{
    stream->at += size;
    stream->offset += size;
}

/* Steps over any number of bytes; false if there are fewer. */
bool stream_skip(Stream *stream, u64 size);
/* Only in a file, and not past its limit. */
void stream_seek(Stream *stream, u64 offset);
