/* Every binary of one recording, numbered in order of appearance.  */
#pragma once

#include "symbols/location.h"

typedef struct Catalog Catalog;

/* These two are always there. The second is the root of a stack that is known to be cut short. */
enum { UNKNOWN_BINARY, CUT_MARK };

Catalog *catalog_new(const NamingOptions *options);
void catalog_free(Catalog *catalog);

/* To be called before any address is asked about. */
void catalog_set_detail(Catalog *catalog, Detail detail);
const NamingOptions *catalog_options(const Catalog *catalog);

/* The build id that the recording gives for a path, for mappings that do not carry their own.
 * Returns the binary, if there is one already, that it is a stand-in for. */
const Binary *catalog_expect(Catalog *catalog, const char *path, const BuildId *id, bool is_kernel);

/* Finds or adds a binary. No other thread may be using the catalog. */
const Binary *catalog_add(Catalog *catalog, BinaryIdentity identity);

/* For a live session. Frees those that are not `is_used`, by index, and gives their numbers to
 * later ones. Whatever was added or found since the last time is spared. True if any was freed. */
bool catalog_retire(Catalog *catalog, const bool *is_used);

const GPtrArray *catalog_binaries(const Catalog *catalog);

static inline const Binary *catalog_binary(const Catalog *catalog, u32 index)
{
    return catalog_binaries(catalog)->pdata[index];
}
