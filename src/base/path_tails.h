/* The ends of paths, just long enough to tell apart files of one name: "net/util.c". */
#pragma once

#include "base/types.h"

typedef struct PathTails PathTails;

PathTails *path_tails_new(void);
void path_tails_free(PathTails *tails);

/* Only paths of one `set` need telling apart, as two builds may have one file in two places. All
 * that have the same file name still get equally many folders, and so match across sets. */
void path_tails_add(PathTails *tails, size_t set, const char *path);

/* For a path that was added. NULL if its file name will do. It lasts as long as `tails`. */
const char *path_tails_find(PathTails *tails, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathTails, path_tails_free)
