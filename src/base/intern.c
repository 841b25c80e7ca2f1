#include "base/intern.h"

#include "base/arena.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

typedef struct {
    size_t key_size;
    u8 value_then_key[];
} Entry;

typedef struct {
    u64 hash;
    Entry *entry;
} Slot;

struct InternTable {
    Slot *slots; /* open addressing, at most half full */
    size_t mask;
    size_t value_size;
    GPtrArray *values;
    Arena entries;
};

InternTable *intern_table_new(size_t value_size)
{
    InternTable *table = g_new0(InternTable, 1);
    table->slots = g_new0(Slot, FIRST_CAPACITY);
    table->mask = FIRST_CAPACITY - 1;
    table->value_size = (value_size + 7) & ~(size_t)7;
    table->values = g_ptr_array_new();
    return table;
}

void intern_table_free(InternTable *table)
{
    arena_clear(&table->entries);
    g_ptr_array_unref(table->values);
    g_free(table->slots);
    g_free(table);
}

static inline Slot *slot_for(const InternTable *table, u64 hash, const void *key, size_t size)
{
    for (size_t i = hash;; i++) {
        Slot *slot = &table->slots[i & table->mask];
        if (!slot->entry ||
            (slot->hash == hash && slot->entry->key_size == size &&
             memcmp(slot->entry->value_then_key + table->value_size, key, size) == 0))
            return slot;
    }
}

static void grow(InternTable *table)
{
    size_t mask = table->mask * 2 + 1;
    Slot *slots = g_new0(Slot, mask + 1);
    for (size_t old = 0; old <= table->mask; old++) {
        if (!table->slots[old].entry)
            continue;
        size_t i = table->slots[old].hash;
        while (slots[i & mask].entry)
            i++;
        slots[i & mask] = table->slots[old];
    }
    g_free(table->slots);
    table->slots = slots;
    table->mask = mask;
}

void *intern(InternTable *table, const void *key, size_t size)
{
    u64 hash = XXH3_64bits(key, size);
    Slot *slot = slot_for(table, hash, key, size);
    if (G_LIKELY(slot->entry))
        return slot->entry->value_then_key;

    Entry *entry = arena_alloc(&table->entries, sizeof *entry + table->value_size + size + 1);
    entry->key_size = size;
    memcpy(entry->value_then_key + table->value_size, key, size);
    *slot = (Slot){hash, entry};
    g_ptr_array_add(table->values, entry->value_then_key);
    if (table->values->len > table->mask / 2)
        grow(table);
    return entry->value_then_key;
}

void *intern_find(const InternTable *table, const void *key, size_t size)
{
    Entry *entry = slot_for(table, XXH3_64bits(key, size), key, size)->entry;
    return entry ? entry->value_then_key : NULL;
}

GPtrArray *intern_values(const InternTable *table)
{
    return table->values;
}

Bytes intern_key(const InternTable *table, const void *value)
{
    const Entry *entry = (const Entry *)value - 1;
    return (Bytes){entry->value_then_key + table->value_size, entry->key_size};
}
