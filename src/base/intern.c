#include "base/intern.h"

#include "base/os/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

InternTable *intern_table_new(size_t value_size)
{
    InternTable *table = g_new0(InternTable, 1);
    table->slots = g_new0(InternSlot, FIRST_CAPACITY);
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

u64 intern_hash_bytes(const void *key, size_t size)
{
    return XXH3_64bits(key, size);
}

static void grow(InternTable *table)
{
    size_t mask = table->mask * 2 + 1;
    InternSlot *slots = memory_new_populated(mask + 1, sizeof(InternSlot));
    for (size_t old = 0; old <= table->mask; old++) {
        if (!table->slots[old].value)
            continue;
        size_t i = table->slots[old].hash;
        while (slots[i & mask].value)
            i++;
        slots[i & mask] = table->slots[old];
    }
    g_free(table->slots);
    table->slots = slots;
    table->mask = mask;
}

void *intern_add(InternTable *table, InternSlot *slot, u64 hash, Bytes key)
{
    u64 *key_size = arena_alloc(&table->entries, sizeof(u64) + table->value_size + key.size + 1);
    u8 *value = (u8 *)(key_size + 1);
    *key_size = key.size;
    memcpy(value + table->value_size, key.data, key.size);
    *slot = (InternSlot){.hash = hash, .value = value};
    g_ptr_array_add(table->values, value);
    if (table->values->len > table->mask / 2)
        grow(table);
    return value;
}
