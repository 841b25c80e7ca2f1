/*
 * The hash table of the per-sample loop: from a string of bytes to a value of fixed size.
 * Keys are copied and compared bytewise, so a struct that serves as one must have no padding.
 * Nothing is removed and nothing moves.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

typedef struct {
    u64 hash;
    u8 *value; /* its key's size is just before it, and its key just after */
} InternSlot;

/* The struct is public only so that a look-up can be inlined. */
typedef struct InternTable {
    InternSlot *slots; /* open addressing, at most half full */
    size_t mask;
    size_t value_size;
    GPtrArray *values;
    Arena entries;
} InternTable;

InternTable *intern_table_new(size_t value_size);
void intern_table_free(InternTable *table);

/* Every value, in insertion order. */
static inline GPtrArray *intern_values(const InternTable *table)
{
    return table->values;
}

/* The key of a value; it is aligned to 8 bytes and followed by a NUL. */
static inline Bytes intern_key(const InternTable *table, const void *value)
{
    return bytes_of((const u8 *)value + table->value_size, ((const u64 *)value)[-1]);
}

u64 intern_hash_bytes(const void *key, size_t size);
void *intern_add(InternTable *table, InternSlot *slot, u64 hash, Bytes key);

ALWAYS_INLINE u64 intern_hash(const void *key, size_t size)
{
    if (size % sizeof(u64) || size > 4 * sizeof(u64))
        return intern_hash_bytes(key, size);
    u64 hash = size;
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += sizeof(u64)) {
        hash = (hash ^ load_u64((const u8 *)key + at, false)) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    return __builtin_bswap64(hash * GOLDEN_RATIO); /* a product's best bits are its highest */
}

ALWAYS_INLINE InternSlot *intern_slot(const InternTable *table, u64 hash, const void *key,
                                      size_t size)
{
    for (size_t i = hash;; i++) {
        InternSlot *slot = &table->slots[i & table->mask];
        if (!slot->value || (slot->hash == hash && intern_key(table, slot->value).size == size &&
                             memcmp(intern_key(table, slot->value).data, key, size) == 0))
            return slot;
    }
}

/* These two take any hash, if a key always has the same. */

ALWAYS_INLINE void *intern_hashed(InternTable *table, u64 hash, const void *key, size_t size)
{
    InternSlot *slot = intern_slot(table, hash, key, size);
    return G_LIKELY(slot->value) ? slot->value : intern_add(table, slot, hash, bytes_of(key, size));
}

ALWAYS_INLINE void *intern_find_hashed(const InternTable *table, u64 hash, const void *key,
                                       size_t size)
{
    return intern_slot(table, hash, key, size)->value;
}

/* The key's value, which starts as zeros. */
ALWAYS_INLINE void *intern(InternTable *table, const void *key, size_t size)
{
    return intern_hashed(table, intern_hash(key, size), key, size);
}

/* As intern, but returns NULL for a new key. Many threads may call it at once. */
ALWAYS_INLINE void *intern_find(const InternTable *table, const void *key, size_t size)
{
    return intern_find_hashed(table, intern_hash(key, size), key, size);
}

/* A caller with many keys calls the first for them all, and then the second, before it looks any
 * up. So it waits for memory only twice. */
ALWAYS_INLINE void intern_prefetch_slot(const InternTable *table, u64 hash)
{
    __builtin_prefetch(&table->slots[hash & table->mask]);
}

ALWAYS_INLINE void intern_prefetch_value(const InternTable *table, u64 hash)
{
    const u8 *value = table->slots[hash & table->mask].value;
    if (value) {
        __builtin_prefetch(value - sizeof(u64));
        __builtin_prefetch(value + table->value_size + sizeof(u64));
    }
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InternTable, intern_table_free)
