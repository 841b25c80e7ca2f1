/* A tracepoint's print format, compiled. libtraceevent prints on one thread, at a microsecond an
 * event, so the usual formats are printed without it. */
#pragma once

#include "events/tracepoint/trace_expression.h"

typedef struct TracePrinter TracePrinter;

/* NULL if the format needs libtraceevent. */
const TracePrinter *trace_printer_compile(const TraceCompiler *compiler);
void trace_printer_run(const TracePrinter *printer, Bytes raw, GString *out);
