/* libtraceevent crashes on some damaged print formats, so a child process parses each first. */
#pragma once

#include "events/tracepoint/tracing_data.h"

struct tep_handle;

/* Sets `is_unsafe` in each TraceFormatText that the child did not get through. */
void format_check_mark_unsafe(struct tep_handle *tep, GArray *formats);
