/* The layout that the build-id cache and archives share. */
#pragma once

#include "base/build_id.h"

#define CACHE_LINKS ".build-id"

/* One file of a build, as the cache and archives keep it. */
typedef struct {
    BuildId id;
    const char *name; /* the binary's path in recordings */
    const char *item; /* which of its files, such as "elf" */
    GBytes *content;
} CachedFile;

/* The relative paths of a build's folder, NAME/ID, and of the link to it, .build-id/xx/yyyy. */
char *cached_file_folder(const CachedFile *file);
char *cached_file_link(const BuildId *id);
