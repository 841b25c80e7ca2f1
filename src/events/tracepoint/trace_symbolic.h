/* The names that __print_flags and __print_symbolic give to a field's values. */
#pragma once

#include "events/tracepoint/tracepoint.h"

/* The strings belong to the format. A value may be a constant's name, in place of a number. */
typedef struct {
    const char *value, *word;
} TraceSymbol;

typedef struct {
    const char *field;
    const char *separator; /* between flags; NULL for __print_symbolic */
    GArray *words;
} TraceSymbolic;

GArray *trace_symbolic_of(const Tracepoint *tracepoint);
