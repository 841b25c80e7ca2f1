/* libtraceevent trusts the lengths, indexes and divisors in an event's data. Guards check them
 * before it is called. */
#pragma once

#include "events/tracepoint/trace_expression.h"

/* With this many zeros after the data, whatever passes the guards is read inside the buffer. */
enum { TRACE_DATA_SLACK = 1 << 20 };

/* NULL if the print format has something that cannot be checked. */
GArray *trace_guards_compile(const TraceCompiler *compiler);
bool trace_guards_pass(const GArray *guards, Bytes raw);
