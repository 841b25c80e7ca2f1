/* Stable sorts, for arrays so large that g_array_sort would be much of a run. */
#pragma once

#include "base/os/thread_pool.h"

/* A radix sort by the u64 at `key_offset` in each item. It is quick if they are in order. */
void sort_by_key(void *items, size_t count, size_t size, size_t key_offset);

#define ARRAY_SORT_BY(Type, key, array) \
    sort_by_key((array)->data, (array)->len, sizeof(Type), offsetof(Type, key))

/* For sorting what has no key of its own. */
typedef struct {
    u64 key;
    void *item;
} KeyedPointer;

/* As g_ptr_array_sort_with_data, but `compare` is called on many threads. */
void sort_on_pool(Pool *pool, GPtrArray *array, GCompareDataFunc compare, void *context);
