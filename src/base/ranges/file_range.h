/* Parts of a file, such as functions. */
#pragma once

#include "base/types.h"

/* `end` is not part of it. */
typedef struct {
    u64 start, end;
} FileRange;

static inline bool file_range_has(FileRange range, u64 offset)
{
    return offset >= range.start && offset < range.end;
}

void file_ranges_sort(GArray *ranges);
/* Among sorted ones; an empty range if none has the offset. */
FileRange file_ranges_find(const GArray *ranges, u64 offset);
