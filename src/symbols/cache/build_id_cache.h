/* perf's store of binaries by build id, normally ~/.debug. Both tools read and add to it. */
#pragma once

#include "perfdata/archive/cached_file.h"
#include "symbols/cache/cache_temp_file.h"
#include "symbols/elf/elf_file.h"

#define CACHED_ELF "elf"
#define CACHED_DEBUG "debug"
#define CACHED_KALLSYMS "kallsyms"
#define CACHED_VDSO "vdso"
#define CACHED_JIT "jit"
/* These are only in archives. */
#define CACHED_MODULES "modules"
#define CACHED_PACKAGE "dwp"
#define CACHED_UNIT "dwo"

char *build_id_cache_root(void);
/* Ask before any change: another user could have put links in it that lead anywhere. */
bool build_id_cache_check_owner(const char *root, GError **error);

/* Where the `item` of a build would be. With a NULL item, the entry itself: once, that was the
 * file. */
char *build_id_cache_path(const char *root, const BuildId *id, const char *item);

/* NULL unless the cache has that ELF file of the build, and it is still of that build. */
ElfFile *build_id_cache_open(const char *root, const BuildId *id, const char *item);
/* Whether it has a sound copy of any kind of item. */
bool build_id_cache_has(const char *root, const BuildId *id, const char *item);

/* If the build is new to the cache, it is marked as one that build_id_cache_trim may remove. */
bool build_id_cache_add(const char *root, const CachedFile *file, GError **error);

/* The same in steps. Writing fails where it would leave the disk all but full. */
bool build_id_cache_begin(const char *root, CacheTempFile *temp, GError **error);
bool build_id_cache_write(const char *root, const CacheTempFile *temp, u64 offset, Bytes bytes,
                          GError **error);
/* `file` needs no content. Unless it `replaces`, a file that another command has entered stays. */
bool build_id_cache_enter(const char *root, const CachedFile *file, CacheTempFile *temp,
                          bool replaces, GError **error);

/* How many bytes it may still take where it is, or would be made. */
u64 build_id_cache_room(const char *root);

/* Puts a build last in line for removal, or takes it out of that line for good. */
void build_id_cache_touch(const char *root, const BuildId *id);
void build_id_cache_pin(const char *root, const BuildId *id);

typedef struct {
    char *id, *name; /* the name is the path that it was added under */
    char *link, *folder;
    u64 size;    /* of what removing it would free */
    u64 used_at; /* nanoseconds since 1970; 0 if it is not perch's to remove */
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
    u64 size;    /* of the marked ones that are left */
} CacheTrim;

/* Removes marked builds, those unused for longest first, until they take at most `limit` bytes or
 * have all been used since that time. */
CacheTrim build_id_cache_trim(const char *root, u64 limit, u64 spared_since);
