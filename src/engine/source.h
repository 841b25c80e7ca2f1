/* Gives out a recording's batches a window at a time, each only once the model has every record
 * that could affect it. The next window is scanned meanwhile. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

typedef struct Source Source;

/* With `any_order`, batches are large, and a file that has no rounds is read twice rather than held
 * in memory. */
Source *source_new(Session *session, bool any_order);
void source_free(Source *source);

typedef struct {
    GArray *batches; /* the caller releases their blocks */
    u64 horizon;     /* no record in a later window is expected to be before this moment */
    bool header_has_grown, is_last;
} Window;

/* Brings the model and the header up to date, so no worker may be visiting. The result is valid
 * until the next call. */
Window source_next(Source *source);
