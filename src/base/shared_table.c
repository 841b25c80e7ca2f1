#include "base/shared_table.h"

#include "base/os/memory.h"

#include <stdatomic.h>

enum { LEAST_BUCKETS = 4, MOST_BUCKETS = 1 << 24, BUCKETS_PER_TASK = 4096 };

SharedTable shared_table_new(size_t expected)
{
    const u32 count = 1U << g_bit_storage(CLAMP(expected, LEAST_BUCKETS, MOST_BUCKETS) - 1);
    return (SharedTable){.buckets = memory_new_populated(count, sizeof(SharedEntry *)),
                         .mask = count - 1};
}

void shared_table_clear(SharedTable *table)
{
    g_free((void *)table->buckets);
    *table = (SharedTable){0};
}

void *shared_add(SharedTable *table, u32 hash, void *item, size_t key_size)
{
    SharedEntry *added = (SharedEntry *)((u8 *)item - offsetof(SharedEntry, item));
    added->hash = hash;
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
    const u32 hash = (u32)intern_hash(key, size);
    return shared_find(table, hash, key, size)
               ?: shared_add(table, hash, memcpy(shared_item_new(arena, size), key, size), size);
}

typedef struct {
    SharedTable from, to;
} Growth;

/* Goes breadth first, so that many entries are on their way from memory at once. Tasks never meet,
 * as a new bucket gets its entries from one old bucket. */
static void move_buckets(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    enum { AHEAD = 16 };
    const Growth *growth = context;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (size_t i = first; i < end; i++)
        if (growth->from.buckets[i])
            g_ptr_array_add(entries, growth->from.buckets[i]);
    for (guint i = 0; i < entries->len; i++) {
        SharedEntry *entry = entries->pdata[i];
        __builtin_prefetch(entries->pdata[MIN(i + AHEAD, entries->len - 1)]);
        for (size_t side = 0; side < 2; side++) {
            if (entry->next[side])
                g_ptr_array_add(entries, entry->next[side]);
            atomic_store_explicit(&entry->next[side], NULL, memory_order_relaxed);
        }
        SharedEntry *_Atomic *link = &growth->to.buckets[entry->hash & growth->to.mask];
        shared_search(&link, &(u32){entry->hash}, entry->hash, entry->item, entry->key_size);
        atomic_store_explicit(link, entry, memory_order_relaxed);
    }
}

void shared_table_fit(SharedTable *table, size_t count, Pool *pool)
{
    if (count / 2 <= table->mask || table->mask == MOST_BUCKETS - 1)
        return;
    Growth growth = {.from = *table, .to = shared_table_new(2 * count)};
    pool_run_ranges(pool, move_buckets, &growth, table->mask + 1, BUCKETS_PER_TASK);
    shared_table_clear(table);
    *table = growth.to;
}
