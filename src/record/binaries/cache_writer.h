/* A thread that copies one recording's binaries into the build-id cache, since a copy may take
 * longer than a process lives. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef struct {
    bool lists_build_ids; /* in the file's build id feature */
    bool caches;
    u64 cache_limit;
    u64 began_at; /* the time of day; the limit spares builds that were used since */
} CacheOptions;

typedef struct CacheWriter CacheWriter;

CacheWriter *cache_writer_new(const CacheOptions *options);
void cache_writer_free(CacheWriter *writer);

/* False if caching is off, or the cache is not this user's. */
bool cache_writer_caches(const CacheWriter *writer);

void cache_writer_add_binary(CacheWriter *writer, const Binary *binary);
/* Lists a JIT's file, which is already in the cache under `id`. */
void cache_writer_add_stand_in(CacheWriter *writer, const Binary *binary, BuildId id);

/* Waits until the added binaries are cached: up to `longest` nanoseconds, or with UINT64_MAX for as
 * long as it takes. */
void cache_writer_await(CacheWriter *writer, u64 longest);

/* Appends a build id record for each stand-in id that is new since the last call. */
void cache_writer_take_records(CacheWriter *writer, GByteArray *out);

/* Waits for all jobs, and applies the cache's size limit. Returns the BuildIdRecords of the
 * stand-in ids. `other_error`, which may be NULL, is the warning unless the writer has its own. */
const GArray *cache_writer_finish(CacheWriter *writer, const GError *other_error, GError **warning);
