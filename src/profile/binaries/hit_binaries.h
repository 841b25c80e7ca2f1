/* Which binaries a recording's samples, stacks and branches fell in. */
#pragma once

#include "engine/session.h"

/* Reads the whole recording, and names each place in the catalog's present detail. */
GPtrArray *hit_binaries_find(Session *session);

/* Reads it in the same way, and returns the CachedFiles that a report in full detail draws on. */
GArray *hit_binaries_files(Session *session);
