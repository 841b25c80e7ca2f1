/* Integer types, byte views and array macros that every folder uses. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define BIT(n) (UINT64_C(1) << (n))
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* multiplying by it scatters numbers */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define HOST_IS_BIG_ENDIAN (G_BYTE_ORDER == G_BIG_ENDIAN)

enum { MOST_CPUS = 1 << 16 };

/* A boolean option that may also be unset. */
typedef enum { CHOICE_UNSET, CHOICE_NO, CHOICE_YES } Choice;

static inline bool choice_or(Choice choice, bool otherwise)
{
    return choice == CHOICE_UNSET ? otherwise : choice == CHOICE_YES;
}

/* A view of bytes that it does not own. */
typedef struct {
    const u8 *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const void *data, size_t size)
{
    return (Bytes){.data = data, .size = size};
}

static inline Bytes bytes_view(GBytes *owner)
{
    Bytes view = {0};
    if (owner)
        view.data = g_bytes_get_data(owner, &view.size);
    return view;
}

static inline Bytes bytes_in(const GByteArray *array)
{
    return bytes_of(array->data, array->len);
}

/* What was appended since the array had that length. */
static inline Bytes bytes_from(const GByteArray *array, guint start)
{
    return bytes_of(start < array->len ? array->data + start : NULL, array->len - start);
}

static inline Bytes bytes_of_string(const char *text)
{
    return bytes_of(text, strlen(text));
}

static inline bool str_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.data || !b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_equal_string(Bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of_string(text));
}

static inline u64 saturating_subtract(u64 from, u64 amount)
{
    return from - MIN(amount, from);
}

/* Clamped at zero, as a recording's times can be out of order. */
static inline u64 time_between(u64 earlier, u64 later)
{
    return saturating_subtract(later, earlier);
}

/* Shifts the whole product right, by at most 64. A 32-bit compiler has no type that holds it. */
static inline u64 multiply_and_shift(u64 a, u64 b, unsigned shift)
{
    const u64 a_low = (u32)a, a_high = a >> 32, b_low = (u32)b, b_high = b >> 32;
    const u64 first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (u32)first;
    const u64 high = a_high * b_high + (first >> 32) + (second >> 32);
    return shift == 0 ? a * b : shift == 64 ? high : high << (64 - shift) | a * b >> shift;
}

static inline double percent_of(u64 part, u64 whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Visits a GArray of `Type`, with `item` pointing at each element. The array must not grow. */
#define FOR_EACH(Type, item, array)                                                           \
    for (Type *item = (Type *)(array)->data, *item##_end = item ? item + (array)->len : NULL; \
         item != item##_end; item++)

enum { CACHE_LINE = 64 };

/* The items of a long list are seldom in the cache, so ask for one that comes later. */
ALWAYS_INLINE void prefetch_later_item(void *const *at, void *const *end)
{
    enum { AHEAD = 8 };
    if (end - at > AHEAD) {
        __builtin_prefetch(at[AHEAD]);
        __builtin_prefetch((const void *)((uintptr_t)at[AHEAD] + CACHE_LINE));
    }
}

/* Visits a GPtrArray of `Type *`, and prefetches the items. */
#define FOR_EACH_POINTER(Type, item, array)                                    \
    for (Type * item, **item##_at = (Type **)(array)->pdata;                   \
         (array)->len && item##_at < (Type **)(array)->pdata + (array)->len && \
         (item = *item##_at, true);                                            \
         prefetch_later_item((void *const *)item##_at++, (array)->pdata + (array)->len))

#define ARRAY_OF(Type) g_array_new(false, true, sizeof(Type))
/* Appends an element, given as the contents of its initialiser. */
#define ARRAY_ADD(Type, array, ...) g_array_append_vals(array, &(Type){__VA_ARGS__}, 1)
/* The address of an element, after growing the array with zeros until the index exists. */
#define ARRAY_SLOT(Type, array, index)                                                             \
    (&g_array_index((index) < (array)->len ? (array) : g_array_set_size(array, (index) + 1), Type, \
                    index))
#define POINTERS_FREED_BY(function) g_ptr_array_new_with_free_func((GDestroyNotify)(function))

/* Moves all of an array's elements to the end of another, without clearing them. */
static inline void array_move(GArray *to, GArray *from)
{
    gsize count;
    g_autofree void *elements = g_array_steal(from, &count);
    g_array_append_vals(to, elements, (guint)count);
}

static inline int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static inline bool sorted_ints_have(const GArray *ints, int value)
{
    return ints->len && bsearch(&value, ints->data, ints->len, sizeof value, compare_ints);
}

ALWAYS_INLINE size_t upper_bound(const void *items, size_t count, size_t size, size_t key_offset,
                                 u64 value)
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (*(const u64 *)((const u8 *)items + middle * size + key_offset) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of items that are sorted by their u64 member `key`, how many have a key of at most `value`. */
#define UPPER_BOUND(Type, key, items, count, value) \
    upper_bound(items, count, sizeof(Type), offsetof(Type, key), value)

/* A stable sort, for arrays that mostly arrive in order. */
static inline void array_sort_if_needed(GArray *array, GCompareFunc compare)
{
    size_t size = g_array_get_element_size(array);
    for (size_t i = 1; i < array->len; i++) {
        if (compare(array->data + (i - 1) * size, array->data + i * size) > 0) {
            g_array_sort(array, compare);
            return;
        }
    }
}
