#include "base/shared_table.h"

#include "base/memory.h"

#include <stdatomic.h>

SharedTable shared_table_new(u32 bucket_count)
{
    return (SharedTable){.buckets = memory_new_populated(bucket_count, sizeof(SharedEntry *)),
                         .mask = bucket_count - 1};
}

void shared_table_clear(SharedTable *table)
{
    g_free((void *)table->buckets);
    *table = (SharedTable){0};
}

void *shared_add(SharedTable *table, void *item, size_t key_size)
{
    SharedEntry *added = (SharedEntry *)((u8 *)item - offsetof(SharedEntry, item));
    u64 hash = intern_hash(item, key_size);
    added->hash = (u32)hash;
    added->key_size = (u32)key_size;
    for (SharedEntry *_Atomic *link = &table->buckets[hash & table->mask];;) {
        SharedEntry *found = shared_search(&link, &hash, added->hash, item, key_size);
        if (found)
            return found->item;
        if (atomic_compare_exchange_strong(link, &found, added))
            return item;
    }
}

void *shared_intern(SharedTable *table, Arena *arena, const void *key, size_t size)
{
    return shared_find(table, key, size)
               ?: shared_add(table, memcpy(shared_item_new(arena, size), key, size), size);
}
