/* libtraceevent crashes on some damaged print formats, so a child process parses each first. */
#pragma once

#include "events/tracepoint/tracing_data.h"

struct tep_handle;

/* The format, rewritten where the library would misread it. */
GString *format_for_library(struct tep_handle *tep, Bytes format);

/* Sets `is_unsafe` in each TraceFormatText that the child did not get through. */
void format_check_mark_unsafe(struct tep_handle *tep, GArray *formats);
