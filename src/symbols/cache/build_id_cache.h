/* The build-id cache, normally ~/.debug. perf and perch both read it and add to it. */
#pragma once

#include "perfdata/archive/cached_file.h"
#include "symbols/cache/cache_temp_file.h"
#include "symbols/elf/elf_file.h"

#define CACHED_ELF "elf"
#define CACHED_DEBUG "debug"
#define CACHED_KALLSYMS "kallsyms"
#define CACHED_VDSO "vdso"
#define CACHED_JIT "jit"
/* These items are only in archives. */
#define CACHED_MODULES "modules"
#define CACHED_PACKAGE "dwp"
#define CACHED_UNIT "dwo"

char *build_id_cache_root(void);
/* Call this before any change: another owner could have planted links that lead anywhere. */
bool build_id_cache_check_owner(const char *root, GError **error);

/* The path of a build's `item`. With a NULL item, the path of the entry itself, which in old caches
 * is the file. */
char *build_id_cache_path(const char *root, const BuildId *id, const char *item);

/* NULL unless the cache has that ELF item, and the file still has the build id. */
ElfFile *build_id_cache_open(const char *root, const BuildId *id, const char *item);
/* Whether the cache has a valid copy of the item, which need not be an ELF file. */
bool build_id_cache_has(const char *root, const BuildId *id, const char *item);

/* If the build is new to the cache, it is marked as one that build_id_cache_trim may remove. */
bool build_id_cache_add(const char *root, const CachedFile *file, GError **error);

/* The same in three steps. Writing fails if it would leave the disk almost full. */
bool build_id_cache_begin(const char *root, CacheTempFile *temp, GError **error);
bool build_id_cache_write(const char *root, const CacheTempFile *temp, u64 offset, Bytes bytes,
                          GError **error);
/* `file` needs no content. Without `replaces`, a file that another process has just added stays. */
bool build_id_cache_commit(const char *root, const CachedFile *file, CacheTempFile *temp,
                           bool replaces, GError **error);

/* How many more bytes the cache may take on its file system. The cache need not exist yet. */
u64 build_id_cache_room(const char *root);

/* The first marks a build as just used. The second exempts it from trimming for good. */
void build_id_cache_touch(const char *root, const BuildId *id);
void build_id_cache_pin(const char *root, const BuildId *id);

typedef struct {
    char *id, *name; /* the name is the path that the build was added under */
    char *link, *folder;
    u64 size;    /* the bytes that removing the entry would free */
    u64 used_at; /* nanoseconds since 1970; 0 if trimming must not remove it */
} CacheEntry;

/* Returns CacheEntries. */
GArray *build_id_cache_list(const char *root);
bool build_id_cache_remove(const char *root, const CacheEntry *entry, GError **error);

#define NO_CACHE_LIMIT UINT64_MAX
#define USUAL_CACHE_SIZE (UINT64_C(2) << 30)

/* From PERCH_CACHE_LIMIT; NO_CACHE_LIMIT if that is not set. */
bool build_id_cache_limit(u64 *limit, GError **error);

typedef struct {
    u32 removed; /* builds */
    u64 size;    /* of the marked builds that remain */
} CacheTrim;

/* Removes marked builds, least recently used first, until they take at most `limit` bytes or all
 * that remain have been used since `spared_since`. */
CacheTrim build_id_cache_trim(const char *root, u64 limit, u64 spared_since);
