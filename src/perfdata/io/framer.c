#include "perfdata/io/framer.h"

enum { FRAME_START_SIZE = RECORD_HEADER_SIZE + sizeof(u32) };
enum { MOST_GUESS_STEPS = 1 << 18 };

Framer framer_new(const Header *header, int fd, u64 start, u64 limit, MemoryBudget *budget)
{
    /* Copying is cheaper than mapping, unless most bytes are stack copies and are never read. */
    const bool is_compressed = header->features[FEATURE_COMPRESSED];
    const bool is_skimmed = header_sample_type(header) & PERF_SAMPLE_STACK_USER && !is_compressed;
    return (Framer){.outer = {.kind = is_skimmed ? STREAM_MAPPED : STREAM_COPIED,
                              .fd = fd,
                              .offset = start,
                              .limit = limit,
                              .budget = budget},
                    .inner = {.kind = STREAM_INFLATED, .budget = budget},
                    .swap = header->swap,
                    .is_compressed = is_compressed};
}

void framer_clear(Framer *framer)
{
    stream_clear(&framer->outer);
    stream_clear(&framer->inner);
}

typedef enum { FRAME_WHOLE, FRAME_SHORT, FRAME_IMPOSSIBLE } FrameResult;

static inline FrameResult frame(Stream *stream, bool swap, u64 offset, FramedRecord *next)
{
    if (!stream_need(stream, RECORD_HEADER_SIZE))
        return FRAME_SHORT;
    next->record = record_at(stream->at, swap, offset);
    if (next->record.size < RECORD_HEADER_SIZE)
        return FRAME_IMPOSSIBLE;
    if (!stream_need(stream, next->record.size))
        return FRAME_SHORT;
    next->record.bytes = stream->at;
    next->block = stream->block;
    next->fd = stream->kind == STREAM_COPIED ? stream->fd : -1;
    next->was_compressed = stream->kind == STREAM_INFLATED;
    stream_advance(stream, next->record.size);
    return FRAME_WHOLE;
}

static bool end(Framer *framer, const char *damage, u64 offset)
{
    framer->damage = damage;
    framer->damage_offset = offset;
    return false;
}

/* Starts to inflate the record, if it is a compressed one. */
static bool take(Framer *framer, const FramedRecord *next)
{
    const Record *record = &next->record;
    if (G_LIKELY(record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2))
        return true;
    Cursor body = record_body(record);
    const u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
    const Bytes compressed = cursor_bytes(&body, size);
    if (body.overrun || next->was_compressed)
        return end(framer, DAMAGED_PAYLOAD, record->offset);
    stream_feed(&framer->inner, compressed);
    framer->is_inflating = true;
    framer->compressed_offset = record->offset;
    return true;
}

static bool is_between_frames(const Stream *inner)
{
    return !inner->is_inside_frame && !stream_left(inner) &&
           inner->compressed.pos == inner->compressed.size;
}

static bool is_at_frame_start(Framer *framer)
{
    Stream *outer = &framer->outer;
    return stream_need(outer, FRAME_START_SIZE) &&
           load_u32(outer->at, framer->swap) == RECORD_COMPRESSED &&
           load_u32(outer->at + RECORD_HEADER_SIZE, HOST_IS_BIG_ENDIAN) == ZSTD_MAGICNUMBER;
}

static const char *why_outer_ended(const Framer *framer, FrameResult result)
{
    if (result == FRAME_IMPOSSIBLE)
        return "a record has an impossible size";
    if (framer->outer.failure)
        return framer->outer.failure;
    return stream_left(&framer->outer) || stream_left(&framer->inner) ? "it ends inside a record"
                                                                      : NULL;
}

bool framer_next(Framer *framer, FramedRecord *next)
{
    if (framer->is_inflating) {
        const FrameResult result =
            frame(&framer->inner, framer->swap, framer->compressed_offset, next);
        if (result == FRAME_WHOLE)
            return take(framer, next);
        framer->is_inflating = false;
        if (result == FRAME_IMPOSSIBLE || framer->inner.failure)
            return end(framer, framer->inner.failure ?: "its compressed data is corrupt",
                       framer->compressed_offset);
    }
    const u64 offset = framer->outer.offset;
    if (framer->outer.stop && offset >= framer->outer.stop && is_between_frames(&framer->inner) &&
        (!framer->is_compressed || is_at_frame_start(framer)))
        return false;
    const FrameResult result = frame(&framer->outer, framer->swap, offset, next);
    return result == FRAME_WHOLE ? take(framer, next)
                                 : end(framer, why_outer_ended(framer, result), offset);
}

bool framer_can_split(const Framer *framer)
{
    const Stream *outer = &framer->outer;
    return outer->kind != STREAM_PIPED && outer->offset < outer->limit &&
           is_between_frames(&framer->inner);
}

void framer_seek(Framer *framer, u64 offset)
{
    stream_seek(&framer->outer, offset);
    framer->is_inflating = false;
}

Framer framer_part(const Framer *whole, u64 start, u64 stop)
{
    const Stream *outer = &whole->outer;
    return (Framer){.outer = {.kind = outer->kind,
                              .fd = outer->fd,
                              .offset = start,
                              .limit = outer->limit,
                              .stop = stop,
                              .budget = outer->budget},
                    .inner = {.kind = STREAM_INFLATED, .budget = outer->budget},
                    .swap = whole->swap,
                    .is_compressed = whole->is_compressed};
}

/* The unused end of a stack copy holds old records from the ring buffer. So what looks like records
 * must go on for longer than any one record is. */
static bool is_at_likely_record(Framer *part, size_t *steps)
{
    Stream *outer = &part->outer;
    size_t at = 0;
    for (; at <= RECORD_MAX_SIZE && stream_need(outer, at + RECORD_HEADER_SIZE); ++*steps) {
        const Record record = record_at(outer->at + at, part->swap, 0);
        if (!record.size || record.size % sizeof(u64) || !record_type_name(record.type))
            return false;
        at += record.size;
    }
    return at;
}

bool framer_guess_start(Framer *part)
{
    /* Compressed records have any size. Others are nearly always a whole number of words. */
    const size_t step = part->is_compressed ? 1 : sizeof(u64);
    size_t steps = 0;
    while (!(part->is_compressed ? is_at_frame_start(part) : is_at_likely_record(part, &steps))) {
        if (steps > MOST_GUESS_STEPS || part->outer.offset + step >= part->outer.stop ||
            !stream_need(&part->outer, step))
            return false;
        stream_advance(&part->outer, step);
    }
    return true;
}
