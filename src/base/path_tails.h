/* The shortest path suffixes that distinguish files with the same name, such as "net/util.c". */
#pragma once

#include "base/types.h"

typedef struct PathTails PathTails;

PathTails *path_tails_new(void);
void path_tails_free(PathTails *tails);

/* Only paths in the same `set` need distinguishing, as two builds may have one file in two places.
 * All paths with one file name get the same number of components, so they match across sets. */
void path_tails_add(PathTails *tails, size_t set, const char *path);

/* The suffix of a path that was added; NULL if the file name is enough. `tails` owns the string. */
const char *path_tails_find(PathTails *tails, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathTails, path_tails_free)
