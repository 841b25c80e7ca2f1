#include "base/ranges/file_range.h"

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const FileRange *)a)->start, ((const FileRange *)b)->start);
}

void file_ranges_sort(GArray *ranges)
{
    array_sort_if_needed(ranges, compare_starts);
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
