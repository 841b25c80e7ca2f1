/* A tracepoint's print format, compiled. libtraceevent prints on one thread, at a microsecond an
 * event, so the usual formats are printed without it. */
#pragma once

#include "events/tracepoint/trace_expression.h"

typedef struct TracePrinter TracePrinter;

/* NULL if the format needs libtraceevent. */
const TracePrinter *trace_printer_compile(const TraceCompiler *compiler);
void trace_printer_run(const TracePrinter *printer, Bytes raw, GString *out);

/* For the other formats. libtraceevent trusts the lengths, indexes and divisors in an event's data,
 * so guards check them before it is called. NULL if something cannot be checked. */
GArray *trace_guards_compile(const TraceCompiler *compiler);
bool trace_guards_pass(const GArray *guards, Bytes raw);

/* With this many zeros after the data, whatever passes the guards is read inside the buffer. */
enum { TRACE_DATA_SLACK = 1 << 20 };
