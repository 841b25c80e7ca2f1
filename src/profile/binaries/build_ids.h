/* The build ids of a recording's binaries. */
#pragma once

#include "engine/session.h"

/* Returns BuildIdRecords, without duplicates. A recording without a build-id table is read to find
 * the binaries that were hit. */
GArray *build_ids_list(Session *session, bool only_hit);
/* The recording's BuildIdRecords that the cache at `root` lacks. */
GArray *build_ids_uncached(Session *session, const char *root);
