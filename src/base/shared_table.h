/*
 * A hash table that many threads search and add to at once, with no lock. An item starts with its
 * key, which is compared bytewise and so must have no padding. Nothing is removed and nothing
 * moves.
 *
 * The table never grows. Each bucket is a binary tree instead, in which further bits of the hash
 * choose the way.
 */
#pragma once

#include "base/intern.h"

typedef struct SharedEntry {
    struct SharedEntry *_Atomic next[2];
    u32 hash, key_size;
    u8 item[];
} SharedEntry;

typedef struct {
    SharedEntry *_Atomic *buckets;
    u32 mask;
} SharedTable;

/* Searches slow down only gradually past `bucket_count` items. That is a power of two. */
SharedTable shared_table_new(u32 bucket_count);
void shared_table_clear(SharedTable *table);

/* Follows links from `*link` to the key's entry. If it has none, leaves `*link` at its place. */
ALWAYS_INLINE SharedEntry *shared_search(SharedEntry *_Atomic **link, u64 *way, u32 hash,
                                         const void *key, size_t size)
{
    for (SharedEntry *entry; (entry = **link); *link = &entry->next[*way >> 63], *way <<= 1)
        if (entry->hash == hash && entry->key_size == size && memcmp(entry->item, key, size) == 0)
            return entry;
    return NULL;
}

/* NULL for a new key. */
ALWAYS_INLINE void *shared_find(const SharedTable *table, const void *key, size_t size)
{
    u64 hash = intern_hash(key, size);
    SharedEntry *_Atomic *link = &table->buckets[hash & table->mask];
    SharedEntry *entry = shared_search(&link, &hash, (u32)hash, key, size);
    return entry ? entry->item : NULL;
}

/* Memory for an item, zeroed, from the calling thread's own arena. That must outlive the table. */
static inline void *shared_item_new(Arena *arena, size_t size)
{
    return ((SharedEntry *)arena_alloc(arena, sizeof(SharedEntry) + size))->item;
}

/* Adds an item from shared_item_new. Returns it, or the one of that key that was added first. */
void *shared_add(SharedTable *table, void *item, size_t key_size);

/* For an item that is nothing but a key: the table's copy of it. */
void *shared_intern(SharedTable *table, Arena *arena, const void *key, size_t size);

/* For the members of an item that many threads change, and that are read only once they are done.
 */

static inline void shared_add_u64(u64 *sum, u64 more)
{
    __atomic_fetch_add(sum, more, __ATOMIC_RELAXED);
}

static inline void shared_add_double(double *sum, double more)
{
    double old;
    __atomic_load(sum, &old, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange(sum, &old, &(double){old + more}, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED))
        continue;
}

static inline void shared_lower_u64(u64 *least, u64 value)
{
    u64 old = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (value < old && !__atomic_compare_exchange_n(least, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedTable, shared_table_clear)
