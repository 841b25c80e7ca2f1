/* Gives out a recording's batches a window at a time, each only once the model has every record
 * that could affect it. The next window is scanned meanwhile. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

typedef struct Source Source;

/* With `any_order`, batches are large, and a file that has no rounds is read twice rather than held
 * in memory. With `only_samples`, batches that have none may be left out. */
Source *source_new(Session *session, bool any_order, bool only_samples);
void source_free(Source *source);

/* Brings the model and the header up to date, so no worker may be visiting. The result is valid
 * until the next call. */
Window source_next(Source *source);
