/* Which binaries a recording's samples and stacks fell in, and when the samples were taken. */
#pragma once

#include "engine/session.h"

typedef struct {
    GPtrArray *binaries;
    u64 first_time, last_time; /* both 0 if there are no samples */
} Hits;

/* Reads the whole recording. */
Hits hits_find(Session *session);
void hits_clear(Hits *hits);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hits, hits_clear)
