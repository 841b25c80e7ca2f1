/* A page of ftrace's own ring buffer, as this machine's trace_pipe_raw gives it. */
#pragma once

#include "base/types.h"

/* `raw` is empty where events were lost. */
typedef void TraceEventVisitor(void *context, u64 time, Bytes raw);

/* The size of the running kernel's long, which may not be perch's. */
unsigned trace_page_long_size(int tracefs);
void trace_page_visit(void *page, unsigned long_size, TraceEventVisitor *visit, void *context);
