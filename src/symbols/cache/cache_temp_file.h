/* A file on its way into the cache. It has no name there until it is entered, so a writer that is
 * killed, or fills the disk, leaves nothing behind. */
#pragma once

#include "base/error.h"

typedef struct {
    int fd;
    char *path; /* only on a file system that has no nameless files */
    bool is_placed;
} CacheTempFile;

#define NO_CACHE_TEMP_FILE ((CacheTempFile){.fd = -1})

/* Only its owner can read it. `folder` must exist. */
bool cache_temp_file_open(CacheTempFile *temp, const char *folder, GError **error);
/* Puts it at `path` in one step, in place of what is there. It stays open. */
bool cache_temp_file_place(CacheTempFile *temp, const char *path, GError **error);
void cache_temp_file_clear(CacheTempFile *temp);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CacheTempFile, cache_temp_file_clear)
