#include "perfdata/io/stream.h"

#include "base/file/file.h"
#include "base/os/resources.h"

#include <errno.h>
#include <stdatomic.h>

enum { MAPPED_BLOCK = 4 << 20, FILLED_BLOCK = 1 << 20, PAST_STOP = 16 << 10 };
enum { COPIED_BLOCK = 120 << 10 }; /* small enough to stay in the processor's cache */

/* Atomic, as any thread may free a block. */
struct MemoryBudget {
    atomic_size_t left;
};

typedef struct {
    MemoryBudget *budget;
    size_t size;
    u8 space[];
} FilledBlock;

void stream_clear(Stream *stream)
{
    g_bytes_unref(stream->block);
    ZSTD_freeDStream(stream->inflater);
    *stream = (Stream){0};
}

void stream_feed(Stream *stream, Bytes compressed)
{
    if (!stream->inflater)
        stream->inflater = ZSTD_createDStream();
    stream->compressed = (ZSTD_inBuffer){.src = compressed.data, .size = compressed.size};
}

static void replace_block(Stream *stream, GBytes *block, size_t filled)
{
    g_bytes_unref(stream->block);
    stream->block = block;
    stream->at = g_bytes_get_data(block, NULL);
    stream->end = stream->at + filled;
}

/* How much of a file to have in memory, from `at` on. */
static size_t size_to_read(const Stream *stream, size_t wanted, size_t usual)
{
    if (stream->stop)
        usual = MIN(usual, saturating_subtract(stream->stop, stream->offset) + PAST_STOP);
    return MIN(stream->limit - stream->offset, MAX(wanted + PAST_STOP, usual));
}

static void map_block(Stream *stream, size_t wanted)
{
    const size_t size = size_to_read(stream, wanted, MAPPED_BLOCK);
    if (size <= stream_left(stream))
        return;
    GBytes *block = file_map_part(stream->fd, stream->offset, size);
    if (!block) {
        stream->failure = g_strerror(stream->cause = errno);
        return;
    }
    file_populate_pages(bytes_view(block));
    replace_block(stream, block, size);
}

MemoryBudget *memory_budget_new(void)
{
    MemoryBudget *budget = g_atomic_rc_box_new(MemoryBudget);
    atomic_init(&budget->left, MIN(resources_memory() / 2, SIZE_MAX));
    return budget;
}

static void filled_block_free(void *data)
{
    FilledBlock *block = data;
    block->budget->left += block->size;
    g_atomic_rc_box_release(block->budget);
    g_free(block);
}

/* Moves the unread bytes to a new block, unless this one has room for `wanted` of them. */
static void make_room(Stream *stream, size_t wanted)
{
    if ((size_t)(stream->space_end - stream->at) >= wanted)
        return;
    const size_t unread = stream_left(stream);
    const size_t size = stream->kind == STREAM_COPIED ? size_to_read(stream, wanted, COPIED_BLOCK)
                                                      : MAX(wanted, FILLED_BLOCK);
    if (size <= unread)
        return;
    if (stream->budget->left < size) {
        stream->failure = "records waiting to be sorted by time have filled half of the memory, so "
                          "the rest needs more of it";
        stream->cause = ENOMEM;
        return;
    }
    stream->budget->left -= size;
    FilledBlock *block = g_malloc(sizeof *block + size);
    *block = (FilledBlock){.budget = g_atomic_rc_box_acquire(stream->budget), .size = size};
    if (unread)
        memcpy(block->space, stream->at, unread);
    replace_block(stream, g_bytes_new_with_free_func(block->space, size, filled_block_free, block),
                  unread);
    stream->space_end = block->space + size;
}

static size_t read_into(Stream *stream, void *space, size_t size)
{
    const off_t offset = (off_t)(stream->offset + stream_left(stream));
    const ssize_t got =
        TEMP_FAILURE_RETRY(stream->kind == STREAM_PIPED ? read(stream->fd, space, size)
                                                        : pread(stream->fd, space, size, offset));
    if (got < 0)
        stream->failure = g_strerror(stream->cause = errno);
    if (got <= 0 && size && stream->kind == STREAM_COPIED)
        file_note_shrunk(stream->fd);
    return got < 0 ? 0 : (size_t)got;
}

static size_t inflate_into(Stream *stream, void *space, size_t size)
{
    ZSTD_outBuffer out = {.dst = space, .size = size};
    /* With no input left, one call still collects what did not fit last time. */
    do {
        const size_t taken = stream->compressed.pos;
        const size_t result = ZSTD_decompressStream(stream->inflater, &out, &stream->compressed);
        if (out.pos || stream->compressed.pos != taken)
            stream->is_inside_frame = result != 0;
        if (ZSTD_isError(result))
            stream->failure = "its compressed data is corrupt";
    } while (!out.pos && !stream->failure && stream->compressed.pos < stream->compressed.size);
    return out.pos;
}

bool stream_refill(Stream *stream, size_t size)
{
    if (stream->kind == STREAM_MAPPED) {
        map_block(stream, size);
        return stream_left(stream) >= size;
    }
    make_room(stream, size);
    while (stream->end && stream_left(stream) < size && !stream->failure) {
        size_t room = (size_t)(stream->space_end - stream->end);
        size_t got = (stream->kind == STREAM_INFLATED ? inflate_into : read_into)(
            stream, stream->space_end - room, room);
        if (!got)
            break;
        stream->end += got;
    }
    return stream_left(stream) >= size;
}

void stream_seek(Stream *stream, u64 offset)
{
    g_clear_pointer(&stream->block, g_bytes_unref);
    stream->at = stream->end = stream->space_end = NULL;
    stream->offset = offset;
}

bool stream_skip(Stream *stream, u64 size)
{
    const bool is_of_file = stream->kind == STREAM_MAPPED || stream->kind == STREAM_COPIED;
    if (is_of_file && size > stream_left(stream) && size <= stream->limit - stream->offset) {
        stream_seek(stream, stream->offset + size);
        return true;
    }
    while (size && stream_need(stream, 1)) {
        size_t step = MIN(size, stream_left(stream));
        stream_advance(stream, step);
        size -= step;
    }
    return size == 0;
}
