/* libtraceevent crashes on some damaged print formats, so a child process parses each first. */
#pragma once

#include "events/tracepoint/tracing_data.h"

struct tep_handle;

/* Returns a bool for each of the formats: whether it was parsed to its end. */
GArray *trace_formats_check(struct tep_handle *tep, const TracingData *data);
