#include "base/ranges/range_index.h"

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
    return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(a->item, b->item);
}

void range_index_seal(RangeIndex *index)
{
    array_sort_if_needed(index, compare_outer_first);
    Range *ranges = (Range *)index->data;
    for (u32 i = 1; i < index->len; i++) {
        u32 outer = i - 1;
        while (outer != RANGE_NONE && ranges[outer].end <= ranges[i].end)
            outer = ranges[outer].outer;
        ranges[i].outer = outer;
    }
}

u32 range_index_find(const RangeIndex *index, u64 address)
{
    const Range *ranges = (const Range *)index->data;
    u32 found = (u32)UPPER_BOUND(Range, start, ranges, index->len, address) - 1;
    while (found != RANGE_NONE && ranges[found].end <= address)
        found = ranges[found].outer;
    return found == RANGE_NONE ? RANGE_NONE : ranges[found].item;
}
