/* A thread that fills the cache for one recording, since a copy may take longer than a process
 * lives. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef struct {
    bool lists_build_ids; /* after the records */
    bool caches;
    u64 cache_limit;
} CacheOptions;

typedef struct CacheWriter CacheWriter;

CacheWriter *cache_writer_new(const CacheOptions *options);
void cache_writer_free(CacheWriter *cache_writer);

/* False if it is not to, or the cache is not this user's. */
bool cache_writer_caches(const CacheWriter *cache_writer);

/* For the next file of a series. */
void cache_writer_continue(CacheWriter *cache_writer, const CacheWriter *earlier);

void cache_writer_add_binary(CacheWriter *cache_writer, const Binary *binary);
/* For a JIT's file, which is in the cache already. */
void cache_writer_add_stand_in(CacheWriter *cache_writer, const Binary *binary, BuildId id);

/* Waits for the binaries that were added, for a while or with UINT64_MAX for good. */
void cache_writer_await(CacheWriter *cache_writer, u64 longest);

/* Appends a record for each stand-in that has come since the last time. */
void cache_writer_take_records(CacheWriter *cache_writer, GByteArray *out);

/* Waits for all that was added, and sees to the cache's limit. Returns its stand-ins'
 * BuildIdRecords. `other_trouble` may be NULL. */
const GArray *cache_writer_finish(CacheWriter *cache_writer, const GError *other_error);

/* After that, what the user must know of the cache; or NULL. */
const GError *cache_writer_error(const CacheWriter *cache_writer);
