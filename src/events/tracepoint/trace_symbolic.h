/* The words that a tracepoint's format gives to a field's flags or values. */
#pragma once

#include "events/tracepoint/tracepoint.h"

/* The strings are the format's own. A value may be a constant's name, in place of a number. */
typedef struct {
    const char *value, *word;
} TraceSymbol;

typedef struct {
    const char *field;
    const char *separator; /* NULL unless they are flags */
    GArray *words;
} TraceSymbolic;

GArray *trace_symbolic_of(const Tracepoint *tracepoint);
