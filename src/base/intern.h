/*
 * The hash table of the per-sample loop: from a string of bytes to a value of fixed size.
 * Keys are copied and compared bytewise, so a struct that serves as one must have no padding.
 * Nothing is removed and nothing moves.
 */
#pragma once

#include "base/types.h"

typedef struct InternTable InternTable;

InternTable *intern_table_new(size_t value_size);
void intern_table_free(InternTable *table);

/* The key's value, which starts as zeros. */
void *intern(InternTable *table, const void *key, size_t size);
/* The same, but NULL for a new key. Any number of threads may look at once. */
void *intern_find(const InternTable *table, const void *key, size_t size);

/* Every value, in order of arrival. */
GPtrArray *intern_values(const InternTable *table);
/* The key of a value; it is aligned to 8 bytes and followed by a NUL. */
Bytes intern_key(const InternTable *table, const void *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InternTable, intern_table_free)
