/* Parts of a file, such as functions. */
#pragma once

#include "base/types.h"

/* `end` is exclusive. */
typedef struct {
    u64 start, end;
} FileRange;

static inline bool file_range_has(FileRange range, u64 offset)
{
    return offset >= range.start && offset < range.end;
}

void file_ranges_sort(GArray *ranges);
/* Searches sorted ranges. Returns an empty range if none holds the offset. */
FileRange file_ranges_find(const GArray *ranges, u64 offset);
