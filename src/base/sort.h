/* A radix sort, for the large arrays that g_array_sort takes ten times as long over. */
#pragma once

#include "base/types.h"

/* Sorts by the u64 at `key_offset` in each item. It is stable, and quick if they are in order. */
void sort_by_key(void *items, size_t count, size_t size, size_t key_offset);

#define ARRAY_SORT_BY(Type, key, array) \
    sort_by_key((array)->data, (array)->len, sizeof(Type), offsetof(Type, key))

/* For sorting what has no key of its own. */
typedef struct {
    u64 key;
    void *item;
} KeyedPointer;
