/*
 * The one way to parse bytes. A read past the end yields zeros and sets `overrun`, which stays set,
 * so a parser reads a whole structure and checks once.
 */
#pragma once

#include "base/types.h"

typedef struct {
    const u8 *at;
    const u8 *end;
    bool swap; /* the bytes are in the other byte order */
    bool overrun;
} Cursor;

/* An array of 64-bit words inside a buffer. It may be unaligned, and in the other byte order. */
typedef struct {
    const u8 *data;
    u32 count;
    bool swap;
} Words;

static inline u16 load_u16(const u8 *at, bool swap)
{
    u16 value;
    memcpy(&value, at, sizeof value);
    return swap ? __builtin_bswap16(value) : value;
}

static inline u32 load_u32(const u8 *at, bool swap)
{
    u32 value;
    memcpy(&value, at, sizeof value);
    return swap ? __builtin_bswap32(value) : value;
}

static inline u64 load_u64(const u8 *at, bool swap)
{
    u64 value;
    memcpy(&value, at, sizeof value);
    return swap ? __builtin_bswap64(value) : value;
}

/* `size` is 1, 2, 4 or 8. */
static inline u64 load_unsigned(const u8 *at, size_t size, bool swap)
{
    return size == 8   ? load_u64(at, swap)
           : size == 4 ? load_u32(at, swap)
           : size == 2 ? load_u16(at, swap)
                       : *at;
}

static inline u64 sign_extend(u64 value, unsigned bits)
{
    return (u64)((i64)(value << (64 - bits)) >> (64 - bits));
}

/* Casts a value to an integer type of `bits` bits, as C would. */
static inline u64 narrow(u64 value, unsigned bits, bool is_signed)
{
    return is_signed ? sign_extend(value, bits) : value << (64 - bits) >> (64 - bits);
}

static inline u64 words_at(Words words, size_t index)
{
    return load_u64(words.data + 8 * index, words.swap);
}

static inline Cursor cursor_over(Bytes bytes, bool swap)
{
    return (Cursor){
        .at = bytes.data, .end = bytes.data ? bytes.data + bytes.size : NULL, .swap = swap};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->overrun = true;
}

/* The next `size` bytes; empty, with `overrun` set, if there are fewer. */
static inline Bytes cursor_bytes(Cursor *cursor, u64 size)
{
    if (G_UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return (Bytes){0};
    }
    Bytes bytes = {.data = cursor->at, .size = size};
    if (size)
        cursor->at += size;
    return bytes;
}

static inline void cursor_skip(Cursor *cursor, u64 size)
{
    cursor_bytes(cursor, size);
}

/* Returns a cursor over the next `size` bytes, and advances past them. */
static inline Cursor cursor_split(Cursor *cursor, u64 size)
{
    Cursor part = cursor_over(cursor_bytes(cursor, size), cursor->swap);
    part.overrun = cursor->overrun;
    return part;
}

static inline u64 cursor_unsigned(Cursor *cursor, size_t size)
{
    Bytes bytes = cursor_bytes(cursor, size);
    return bytes.data ? load_unsigned(bytes.data, size, cursor->swap) : 0;
}

static inline u8 cursor_u8(Cursor *cursor)
{
    return (u8)cursor_unsigned(cursor, 1);
}

static inline u16 cursor_u16(Cursor *cursor)
{
    return (u16)cursor_unsigned(cursor, 2);
}

static inline u32 cursor_u32(Cursor *cursor)
{
    return (u32)cursor_unsigned(cursor, 4);
}

static inline u64 cursor_u64(Cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

/* Unsigned LEB128. */
static inline u64 cursor_leb128(Cursor *cursor)
{
    u64 value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const u8 byte = cursor_u8(cursor);
        value |= (u64)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            break;
    }
    return value;
}

static inline i64 cursor_sleb128(Cursor *cursor)
{
    const u8 *start = cursor->at;
    const u64 value = cursor_leb128(cursor);
    return (i64)sign_extend(value, (unsigned)CLAMP(7 * (cursor->at - start), 7, 64));
}

/* `count` items of `width` words each. */
static inline Words cursor_words(Cursor *cursor, u64 count, unsigned width)
{
    Bytes bytes = cursor_bytes(cursor, count > G_MAXUINT16 ? UINT64_MAX : count * width * 8);
    return (Words){.data = bytes.data, .count = (u32)(bytes.size / 8), .swap = cursor->swap};
}

/* A NUL-terminated string; "" if the bytes end first. */
static inline const char *cursor_string(Cursor *cursor)
{
    const u8 *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_bytes(cursor, (size_t)(nul - cursor->at) + 1).data;
}

/* The bytes up to the next newline or the end. The newline is skipped. */
static inline Bytes cursor_line(Cursor *cursor)
{
    const u8 *newline = cursor_left(cursor) ? memchr(cursor->at, '\n', cursor_left(cursor)) : NULL;
    Bytes line = cursor_bytes(cursor, (size_t)((newline ?: cursor->end) - cursor->at));
    cursor_skip(cursor, newline != NULL);
    return line;
}

/* A slice of `whole`; empty unless it lies wholly inside. */
static inline Bytes bytes_slice(Bytes whole, u64 offset, u64 size)
{
    Cursor cursor = cursor_over(whole, false);
    cursor_skip(&cursor, offset);
    return cursor_bytes(&cursor, size);
}
