/* The windows of a recording that has an instruction trace. That can be decoded only once the model
 * is complete, so the file's own batches wait, and come out among the trace's by their times. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

typedef struct TraceSource TraceSource;

TraceSource *trace_source_new(Session *session, bool only_samples);
void trace_source_free(TraceSource *source);

/* Takes the batches, and empties the array. */
void trace_source_hold(TraceSource *source, GArray *batches);
/* Once the file has ended: adds the next batches to the window, and sets the rest of it. */
void trace_source_next(TraceSource *source, Window *window);
