/* The build ids of a recording's binaries. */
#pragma once

#include "engine/session.h"

/* Returns BuildIdRecords, each once. A recording with no table of them is read to find what was
 * hit. */
GArray *build_ids_list(Session *session, bool only_hit);
/* Those of them that the cache at `root` lacks. */
GArray *build_ids_uncached(Session *session, const char *root);
