/*
 * A hash table that many threads search and add to at once, with no lock. An item starts with its
 * key, which is compared bytewise and so must have no padding. Nothing is removed and nothing
 * moves.
 *
 * The table cannot grow while it is in use. So each bucket is a binary tree, in which the hash's
 * highest bits choose the way.
 */
#pragma once

#include "base/intern.h"
#include "base/os/thread_pool.h"

typedef struct SharedEntry {
    struct SharedEntry *_Atomic next[2];
    u32 hash, key_size;
    _Alignas(sizeof(u64)) u8 item[];
} SharedEntry;

typedef struct {
    SharedEntry *_Atomic *buckets;
    u32 mask;
} SharedTable;

/* Searches slow down only gradually past the expected number of items. */
SharedTable shared_table_new(size_t expected);
void shared_table_clear(SharedTable *table);
/* Grows the table if it is crowded with `count` items. No other thread may be using it. */
void shared_table_fit(SharedTable *table, size_t count, Pool *pool);

/* Follows links from `*link` to the key's entry. If it has none, leaves `*link` at its place. */
ALWAYS_INLINE SharedEntry *shared_search(SharedEntry *_Atomic **link, u32 *way, u32 hash,
                                         const void *key, size_t size)
{
    for (SharedEntry *entry; (entry = **link); *link = &entry->next[*way >> 31], *way <<= 1)
        if (entry->hash == hash && entry->key_size == size && memcmp(entry->item, key, size) == 0)
            return entry;
    return NULL;
}

/* NULL for a new key. Any hash will do, if a key always has the same. */
ALWAYS_INLINE void *shared_find(const SharedTable *table, u32 hash, const void *key, size_t size)
{
    SharedEntry *_Atomic *link = &table->buckets[hash & table->mask];
    SharedEntry *entry = shared_search(&link, &(u32){hash}, hash, key, size);
    return entry ? entry->item : NULL;
}

/* As with an InternTable, a caller with many keys calls the first for them all, and then the
 * second. */
ALWAYS_INLINE void shared_prefetch_bucket(const SharedTable *table, u32 hash)
{
    __builtin_prefetch((const void *)&table->buckets[hash & table->mask]);
}

ALWAYS_INLINE void shared_prefetch_entry(const SharedTable *table, u32 hash)
{
    const SharedEntry *first = table->buckets[hash & table->mask];
    if (first) {
        __builtin_prefetch(first);
        __builtin_prefetch(first->item + 3 * sizeof(u64));
    }
}

/* Memory for an item, zeroed, from the calling thread's own arena. That must outlive the table. */
static inline void *shared_item_new(Arena *arena, size_t size)
{
    return ((SharedEntry *)arena_alloc(arena, sizeof(SharedEntry) + size))->item;
}

/* Adds an item from shared_item_new. Returns it, or the one of that key that was added first. */
void *shared_add(SharedTable *table, u32 hash, void *item, size_t key_size);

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

static inline void shared_raise_u64(u64 *most, u64 value)
{
    u64 old = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (value > old && !__atomic_compare_exchange_n(most, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedTable, shared_table_clear)
