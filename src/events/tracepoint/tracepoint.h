/* Tracepoints as a recording describes them, never as this machine would. */
#pragma once

#include "events/tracepoint/trace_printer.h"

typedef struct TraceFormats TraceFormats;

typedef struct {
    char *name;     /* "system:name" */
    GArray *fields; /* TraceField: its own, without those common to all tracepoints */
    GArray *common_fields;

    TraceFormats *formats;
    struct tep_event *parsed; /* NULL if its print format was not read */
    const TracePrinter *printer;
    GArray *guards; /* for when there is no printer */
    bool is_unsafe; /* see trace_formats_check_untrusted */
} Tracepoint;

/* Names a kernel address for the %ps of print formats, and gives the start of its function. */
typedef const char *KernelNamer(void *context, u64 address, u64 *start);

/* `tracing_data` must outlive the result. Without a `namer`, no print format is read. */
TraceFormats *trace_formats_new(Bytes tracing_data, KernelNamer *namer, void *context);
/* libtraceevent crashes on some damaged print formats, so this parses each in a child process. Call
 * it for formats from a file, before trace_formats_find. One that fails prints as plain fields. */
void trace_formats_check_untrusted(TraceFormats *formats);
void trace_formats_free(TraceFormats *formats);
u32 trace_formats_page_size(const TraceFormats *formats);

/* NULL if the recording has no readable format for the id. For one thread at a time. */
const Tracepoint *trace_formats_find(TraceFormats *formats, u64 id);

/* The first of the fields "a|b" that the tracepoint has; if none, a field with no name that reads
 * as 0 or "". An analysis uses trace_binding.h instead. */
TraceField tracepoint_field(const Tracepoint *tracepoint, const char *names);

/* Thread-safe. */
void tracepoint_print(const Tracepoint *tracepoint, Bytes raw, GString *out);
/* The field as the print format shows it after "name=", or else as it is stored. */
void tracepoint_print_field(const Tracepoint *tracepoint, const TraceField *field, Bytes raw,
                            GString *out);
