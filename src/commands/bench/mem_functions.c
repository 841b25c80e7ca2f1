#include "commands/bench/mem_functions.h"

#ifdef __x86_64__

/* Volatile, or the compiler would turn the loops into vector code, or into calls of libc. */
typedef volatile u64 __attribute__((aligned(1), may_alias)) Word;

static void *copy_movsb(void *to, const void *from, size_t size)
{
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
    return to;
}

static void *fill_stosb(void *to, int byte, size_t size)
{
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(byte) : "memory");
    return to;
}

static u64 word_of(int byte)
{
    return (u8)byte * (UINT64_MAX / 0xff);
}

static void *copy_movsq(void *to, const void *from, size_t size)
{
    void *at = to;
    size_t words = size / sizeof(Word);
    __asm__ volatile("rep movsq" : "+D"(at), "+S"(from), "+c"(words) : : "memory");
    copy_movsb(at, from, size % sizeof(Word));
    return to;
}

static void *fill_stosq(void *to, int byte, size_t size)
{
    void *at = to;
    size_t words = size / sizeof(Word);
    __asm__ volatile("rep stosq" : "+D"(at), "+c"(words) : "a"(word_of(byte)) : "memory");
    fill_stosb(at, byte, size % sizeof(Word));
    return to;
}

static void *copy_unrolled(void *to, const void *from, size_t size)
{
    Word *out = to;
    const Word *in = from;
    for (; size >= 4 * sizeof(Word); size -= 4 * sizeof(Word), in += 4, out += 4) {
        const u64 first = in[0], second = in[1], third = in[2], fourth = in[3];
        out[0] = first;
        out[1] = second;
        out[2] = third;
        out[3] = fourth;
    }
    if (size)
        copy_movsb((void *)out, (const void *)in, size);
    return to;
}

static void *fill_unrolled(void *to, int byte, size_t size)
{
    Word *out = to;
    const u64 word = word_of(byte);
    for (; size >= CACHE_LINE; size -= CACHE_LINE, out += CACHE_LINE / sizeof(Word)) {
#pragma GCC unroll 8
        for (size_t i = 0; i < CACHE_LINE / sizeof(Word); i++)
            out[i] = word;
    }
    if (size)
        fill_stosb((void *)out, byte, size);
    return to;
}

#endif

const MemFunction copy_functions[] = {
    {"default", "the C library's memcpy()", .copy = memcpy},
#ifdef __x86_64__
    {"x86-64-unrolled", "an unrolled loop of 8-byte moves", .copy = copy_unrolled},
    {"x86-64-movsq", "rep movsq", .copy = copy_movsq},
    {"x86-64-movsb", "rep movsb", .copy = copy_movsb},
#endif
    {0},
};

const MemFunction fill_functions[] = {
    {"default", "the C library's memset()", .fill = memset},
#ifdef __x86_64__
    {"x86-64-unrolled", "an unrolled loop of 8-byte stores", .fill = fill_unrolled},
    {"x86-64-stosq", "rep stosq", .fill = fill_stosq},
    {"x86-64-stosb", "rep stosb", .fill = fill_stosb},
#endif
    {0},
};

const MemFunction map_functions[] = {
    {"demand", "mmap(), and a fault on each page"},
    {"populate", "mmap() with MAP_POPULATE", .populates = true},
    {0},
};
