/* Finds the binaries that a recording's samples, stacks and branches fell in. */
#pragma once

#include "engine/session.h"

/* Reads the whole recording, and locates each address in the catalog's current detail. */
GPtrArray *hit_binaries_find(Session *session);

/* Does the same in full detail, and returns the CachedFiles that the names came from. */
GArray *hit_binaries_files(Session *session);
