/* The part of a recording that holds its tracepoints' formats, copied from tracefs. */
#pragma once

#include "base/types.h"

/* libtraceevent parses by recursion, so a longer format could overflow the stack. */
enum { LONGEST_FORMAT = 1 << 17 };

typedef struct {
    const char *system;
    Bytes text;
    bool is_unsafe; /* for libtraceevent to parse: see trace_formats_check_untrusted */
} TraceFormatText;

/* Points into the bytes that it was read from. */
typedef struct {
    bool big_endian;
    u8 long_size;
    u32 page_size;
    GArray *formats;     /* TraceFormatText */
    Bytes print_strings; /* the kernel's constant strings, by address */
} TracingData;

/* Reads up to any damage. The caller frees `formats`. */
void tracing_data_read(Bytes bytes, TracingData *data);

/* Builds the tracing data for the tracepoints among some EventSpecs; NULL if there are none. */
GBytes *tracing_data_collect(const GPtrArray *specs, int tracefs);
