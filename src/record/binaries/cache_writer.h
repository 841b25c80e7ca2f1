/* A thread that fills the cache for one recording, since a copy may take longer than a process
 * lives. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef struct {
    bool lists_build_ids; /* after the records */
    bool caches;
    u64 cache_limit;
} KeepingOptions;

typedef struct Keeper Keeper;

Keeper *keeper_new(const KeepingOptions *options);
void keeper_free(Keeper *keeper);

/* False if it is not to, or the cache is not this user's. */
bool keeper_caches(const Keeper *keeper);

/* For the next file of a series. */
void keeper_succeed(Keeper *keeper, const Keeper *earlier);

void keeper_add_binary(Keeper *keeper, const Binary *binary);
/* For a JIT's file, which is in the cache already. */
void keeper_add_stand_in(Keeper *keeper, const Binary *binary, BuildId id);

/* Waits for the binaries that were added, for a while or with UINT64_MAX for good. */
void keeper_await(Keeper *keeper, u64 longest);

/* Appends a record for each stand-in that has come since the last time. */
void keeper_take_records(Keeper *keeper, GByteArray *out);

/* Waits for all that was added, and sees to the cache's limit. Returns its stand-ins'
 * BuildIdRecords. `other_trouble` may be NULL. */
const GArray *keeper_finish(Keeper *keeper, const GError *other_trouble);

/* After that, what the user must know of the cache; or NULL. */
const GError *keeper_trouble(const Keeper *keeper);
