/* A temporary file for the cache. It has no name until it is complete, so a writer that is killed,
 * or fills the disk, leaves nothing behind. */
#pragma once

#include "base/error.h"

typedef struct {
    int fd;
    char *path; /* only on a file system without O_TMPFILE */
    bool is_placed;
} CacheTempFile;

#define NO_CACHE_TEMP_FILE ((CacheTempFile){.fd = -1})

/* Only its owner can read the file. `folder` must exist. */
bool cache_temp_file_open(CacheTempFile *temp, const char *folder, GError **error);
/* Gives the file the name `path` atomically, replacing any file there. It stays open. */
bool cache_temp_file_place(CacheTempFile *temp, const char *path, GError **error);
void cache_temp_file_clear(CacheTempFile *temp);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CacheTempFile, cache_temp_file_clear)
