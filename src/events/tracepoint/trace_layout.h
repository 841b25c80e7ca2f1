/* Reads the name and fields of a tracepoint's format, without libtraceevent, which crashes on
 * damaged formats. */
#pragma once

#include "base/arena.h"
#include "events/tracepoint/trace_field.h"

typedef struct {
    const char *name;
    GArray *common, *own;  /* TraceField */
    bool has_signed_bits;  /* the kernel's print format shows such a field wrongly */
    bool has_probe_arrays; /* libtraceevent prints their elements as zeros */
} TraceFormatLayout;

/* Fills the two arrays. The names are in the arena. False if the text is damaged or cut short. */
bool trace_layout_read(Bytes format, bool swap, Arena *arena, TraceFormatLayout *layout);
