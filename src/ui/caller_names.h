/* The innermost functions of a sample's stack, for the views that give a stack one line. */
#pragma once

#include "engine/worker.h"

typedef struct CallerNames CallerNames;

/* Has the catalog read symbols, so call it before the pass. */
CallerNames *caller_names_new(Catalog *catalog, u64 most_frames);
void caller_names_free(CallerNames *names);

/* The names, innermost first and without the scheduler's and the tracepoint's own functions. There
 * are none if the sample has no stack, or if `worker` is NULL. Valid until the next call. */
const GPtrArray *caller_names_of(CallerNames *names, Worker *worker);

/* The same as "inner <- outer", or NULL if there are none. It lasts as long as `names`, and equal
 * texts are one pointer. */
const char *caller_names_text(CallerNames *names, Worker *worker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallerNames, caller_names_free)
