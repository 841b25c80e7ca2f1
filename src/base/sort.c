#include "base/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(KeyedPointer *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const KeyedPointer pair = pairs[i];
        size_t at = i;
        for (; at && pairs[at - 1].key > pair.key; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

static void sort_by_digit(const KeyedPointer *from, KeyedPointer *to, size_t count, unsigned shift)
{
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS]++;
    for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
        start += next[digit];
        next[digit] = start - next[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* Follows each cycle of the permutation, as a second copy of the items would cost page faults. */
static void move_into_order(u8 *items, KeyedPointer *pairs, size_t count, size_t size)
{
    u8 *saved = g_alloca(size);
    for (size_t first = 0; first < count; first++) {
        u8 *start = items + first * size, *to = start, *from = pairs[first].item;
        if (!from || from == start)
            continue;
        memcpy(saved, start, size);
        while (from != start) {
            memcpy(to, from, size);
            to = from;
            from = g_steal_pointer(&pairs[(size_t)(to - items) / size].item);
        }
        memcpy(to, saved, size);
    }
}

static inline u64 key_of(const u8 *items, size_t index, size_t size, size_t key_offset)
{
    return *(const u64 *)(items + index * size + key_offset);
}

void sort_by_key(void *items, size_t count, size_t size, size_t key_offset)
{
    size_t sorted = 1;
    while (sorted < count &&
           key_of(items, sorted - 1, size, key_offset) <= key_of(items, sorted, size, key_offset))
        sorted++;
    if (sorted >= count)
        return;

    g_autofree KeyedPointer *space = g_new(KeyedPointer, 2 * count);
    KeyedPointer *pairs = space, *spare = space + count;
    u64 varying = 0;
    for (size_t i = 0; i < count; i++) {
        pairs[i] = (KeyedPointer){.key = key_of(items, i, size, key_offset),
                                  .item = (u8 *)items + i * size};
        varying |= pairs[i].key ^ pairs[0].key;
    }
    if (count <= FEW)
        insertion_sort(pairs, count);
    while (count > FEW && varying) {
        const unsigned shift = (unsigned)__builtin_ctzll(varying);
        varying &= ~((u64)(DIGITS - 1) << shift);
        KeyedPointer *from = pairs;
        sort_by_digit(from, pairs = spare, count, shift);
        spare = from;
    }
    move_into_order(items, pairs, count, size);
}
