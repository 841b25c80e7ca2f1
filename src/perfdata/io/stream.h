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
    enum { STREAM_MAPPED, STREAM_PIPED, STREAM_INFLATED } kind;
    int fd;          /* which the stream does not own */
    u64 limit;       /* mapped: where to stop */
    bool is_skimmed; /* mapped: most of its bytes are stack copies, of which little is read */
    u8 *space_end;   /* otherwise: how far the block can be filled */
    MemoryBudget *budget;
    ZSTD_DStream *inflater;
    ZSTD_inBuffer compressed;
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

/* Each record's size gives the next one's address, so without prefetching a scan would stall on
 * every record. */
static inline void stream_prefetch(const Stream *stream)
{
    enum { AHEAD = 2048, CACHE_LINE = 64 };
    if (stream_left(stream) > AHEAD + 2 * CACHE_LINE) {
        __builtin_prefetch(stream->at + AHEAD);
        __builtin_prefetch(stream->at + AHEAD + CACHE_LINE);
        __builtin_prefetch(stream->at + AHEAD + CACHE_LINE + CACHE_LINE);
    }
}

/* Steps over any number of bytes; false if there are fewer. */
bool stream_skip(Stream *stream, u64 size);
