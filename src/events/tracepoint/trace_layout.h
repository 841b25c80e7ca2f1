/* The name and fields in a tracepoint's format. libtraceevent crashes on a damaged one. */
#pragma once

#include "base/arena.h"
#include "events/tracepoint/trace_field.h"

typedef struct {
    const char *name;
    GArray *common, *own; /* TraceField */
} TraceLayout;

/* Fills the two arrays. The names are in the arena. False if the text is not whole. */
bool trace_layout_read(Bytes format, bool swap, Arena *arena, TraceLayout *layout);
