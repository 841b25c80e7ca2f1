/* A thread that fills the cache for one recording, since a copy may take longer than a process
 * lives. */
#pragma once

#include "binary/binary.h"
#include "format/record.h"

typedef struct {
    bool lists_build_ids; /* after the records. Without that, a file that has none is not found
                             again */
    bool caches;
    u64 cache_limit;
} KeepingOptions;

typedef struct Keeper Keeper;

Keeper *keeper_new(const KeepingOptions *options);
void keeper_free(Keeper *keeper);

void keeper_add_binary(Keeper *keeper, const Binary *binary);

/* Takes over `mapped`, which may be NULL. */
void keeper_add_jit_file(Keeper *keeper, const Binary *binary, GBytes *mapped);

/* Waits for all that was added, and trims the cache. Returns its stand-ins' BuildIdRecords. */
const GArray *keeper_finish(Keeper *keeper);

/* After that, why the cache could not be written; or NULL. */
const GError *keeper_trouble(const Keeper *keeper);
