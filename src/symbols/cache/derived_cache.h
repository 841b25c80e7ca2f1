/*
 * Keeps what is costly to derive from a large ELF file, for later runs to map: inflated sections,
 * sorted symbols, and the ranges of units. It is only ever a shortcut, so nothing here fails, and
 * the folder can be deleted at any time.
 */
#pragma once

#include "base/build_id.h"

#include <sys/stat.h>

typedef struct {
    const char *folder;
    u64 most_size; /* of all its files; 0 turns the cache off */
} DerivedCache;

/* What was derived from. Files with one build id can differ, as a stripped one does. */
typedef struct {
    DerivedCache cache;
    const BuildId *id;
    const struct stat *status;
} DerivedKey;

enum { DERIVED_PARTS = 4 };

typedef struct {
    Bytes parts[DERIVED_PARTS]; /* each is aligned to 8 bytes; their contents are unchecked */
} DerivedItem;

/* Returns what holds the item's bytes; NULL if the cache has no such item. */
GBytes *derived_cache_find(DerivedKey key, const char *name, DerivedItem *item);
/* Makes room by deleting the items that have gone unused the longest. */
void derived_cache_add(DerivedKey key, const char *name, const DerivedItem *item);
