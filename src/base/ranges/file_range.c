#include "base/ranges/file_range.h"

#include "base/sort.h"

void file_ranges_sort(GArray *ranges)
{
    ARRAY_SORT_BY(FileRange, start, ranges);
}

static int compare_to_range(const void *offset, const void *range)
{
    const u64 wanted = *(const u64 *)offset;
    return wanted < ((const FileRange *)range)->start ? -1
                                                      : wanted >= ((const FileRange *)range)->end;
}

FileRange file_ranges_find(const GArray *ranges, u64 offset)
{
    const FileRange *found = ranges->len ? bsearch(&offset, ranges->data, ranges->len,
                                                   sizeof(FileRange), compare_to_range)
                                         : NULL;
    return found ? *found : (FileRange){0};
}
