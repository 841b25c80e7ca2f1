#include "base/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 48, POINTERS_PER_TASK = 1024 };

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
        while (from && from != start) {
            memcpy(to, from, size);
            to = from;
            KeyedPointer *filled = &pairs[(size_t)(to - items) / size];
            from = filled->item;
            filled->item = NULL;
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

    g_autofree KeyedPointer *space = g_new0(KeyedPointer, 2 * count);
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

/* Each step merges pairs of sorted runs of `from` into `to`. */
typedef struct {
    void **from, **to;
    size_t count, run_size;
    GCompareDataFunc compare;
    void *context;
} MergeSort;

static void sort_run(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    const MergeSort *sort = context;
    g_qsort_with_data((const void *)(sort->from + first), (int)(end - first), sizeof(void *),
                      sort->compare, sort->context);
}

/* Of the first `count` in the merge of two runs, how many come from `a`. */
static size_t share_of_first(const MergeSort *sort, void **a, size_t a_size, size_t b_size,
                             size_t count)
{
    void **b = a + a_size;
    size_t low = saturating_subtract(count, b_size), high = MIN(count, a_size);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (sort->compare((void *)&a[middle], (void *)&b[count - middle - 1], sort->context) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Fills in a part of one merged pair, so that the last steps have as many tasks as the first. */
static void merge_part(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    const MergeSort *sort = context;
    const size_t start = first - first % (2 * sort->run_size);
    const size_t a_size = MIN(sort->run_size, sort->count - start),
                 b_size = MIN(sort->run_size, sort->count - start - a_size);
    void **pair = sort->from + start, **a_end = pair + a_size, **b_end = a_end + b_size;
    const size_t taken = share_of_first(sort, pair, a_size, b_size, first - start);
    void **a = pair + taken, **b = a_end + (first - start - taken);
    for (size_t i = first; i < end; i++) {
        const bool takes_a =
            b == b_end || (a < a_end && sort->compare((void *)a, (void *)b, sort->context) <= 0);
        sort->to[i] = takes_a ? *a++ : *b++;
    }
}

void sort_on_pool(Pool *pool, GPtrArray *array, GCompareDataFunc compare, void *context)
{
    g_autofree void **spare = g_new(void *, array->len);
    MergeSort sort = {.from = array->pdata,
                      .to = spare,
                      .count = array->len,
                      .run_size = POINTERS_PER_TASK,
                      .compare = compare,
                      .context = context};
    pool_run_ranges(pool, sort_run, &sort, sort.count, POINTERS_PER_TASK);
    for (; sort.run_size < sort.count; sort.run_size *= 2) {
        pool_run_ranges(pool, merge_part, &sort, sort.count, POINTERS_PER_TASK);
        void **merged = sort.to;
        sort.to = sort.from;
        sort.from = merged;
    }
    if (sort.from != array->pdata)
        memcpy((void *)array->pdata, (void *)sort.from, sort.count * sizeof(void *));
}
