#include "base/ranges/range_index.h"

#include "base/sort.h"

typedef struct {
    u64 start, end;
    u32 item;
    u32 outer; /* the nearest earlier range that ends later */
} Range;

RangeIndex *range_index_new(void)
{
    return g_array_new(false, false, sizeof(Range));
}

void range_index_add(RangeIndex *index, u64 start, u64 end, u32 item)
{
    Range range = {.start = start, .end = end, .item = item, .outer = RANGE_NONE};
    if (start < end)
        g_array_append_val(index, range);
}

static int compare_outer_first(const void *left, const void *right)
{
    const Range *a = left, *b = right;
    return COMPARE(b->end, a->end) ?: COMPARE(a->item, b->item);
}

void range_index_seal(RangeIndex *index)
{
    ARRAY_SORT_BY(Range, start, index);
    Range *ranges = (Range *)index->data;
    for (u32 first = 0, end = 1; first < index->len; first = end++) {
        while (end < index->len && ranges[end].start == ranges[first].start)
            end++;
        if (end - first > 1)
            qsort(ranges + first, end - first, sizeof(Range), compare_outer_first);
    }
    for (u32 i = 0; i < index->len; i++) {
        u32 outer = i - 1;
        while (outer != RANGE_NONE && ranges[outer].end <= ranges[i].end)
            outer = ranges[outer].outer;
        ranges[i].outer = outer;
    }
}

Bytes range_index_bytes(const RangeIndex *index)
{
    return bytes_of(index->data, index->len * sizeof(Range));
}

u32 range_index_find(const RangeIndex *index, u64 address)
{
    return range_index_find_in(range_index_bytes(index), address);
}

u32 range_index_find_in(Bytes index, u64 address)
{
    const Range *ranges = (const Range *)index.data;
    u32 after = (u32)UPPER_BOUND(Range, start, ranges, index.size / sizeof(Range), address);
    for (u32 found = after - 1; found < after; after = found, found = ranges[found].outer)
        if (address < ranges[found].end)
            return ranges[found].item;
    return RANGE_NONE;
}
