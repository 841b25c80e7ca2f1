/* Every binary of one recording, numbered in order of appearance. */
#pragma once

#include "symbols/location.h"

typedef struct Catalog Catalog;

/* The indexes of two binaries that every catalog has. CUT_MARK is the root of a truncated stack. */
enum { UNKNOWN_BINARY, CUT_MARK };

Catalog *catalog_new(const NamingOptions *options);
void catalog_free(Catalog *catalog);

/* Call this before locating any address. */
void catalog_set_detail(Catalog *catalog, SymbolDetail detail);
const NamingOptions *catalog_options(const Catalog *catalog);

/* Notes the build id that the recording lists for a path, for mappings that carry none. If the path
 * is a stand-in's (STAND_IN_PREFIX), returns its binary, if that has been added. */
const Binary *catalog_set_build_id(Catalog *catalog, const char *path, const BuildId *id,
                                   bool is_kernel);

/* Finds or adds a binary. No other thread may be using the catalog. */
const Binary *catalog_add(Catalog *catalog, BinaryIdentity identity);

/* For a live session: frees each binary whose index is not set in `is_used`, so that the index can
 * be reused. Spares those added or found since the last call. True if any was freed. */
bool catalog_free_unused(Catalog *catalog, const bool *is_used);

const GPtrArray *catalog_binaries(const Catalog *catalog);

static inline const Binary *catalog_binary(const Catalog *catalog, u32 index)
{
    return catalog_binaries(catalog)->pdata[index];
}
