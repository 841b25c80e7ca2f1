/* How `trace` measures: live, or into a file with `trace record`. */
#pragma once

#include "commands/trace/trace_options.h"

/* Sends the output to the file of -o, or else to standard error. */
bool trace_redirect(Invocation *invocation, const TraceSettings *settings, GError **error);

bool trace_live(Invocation *invocation, TraceSettings *settings, GError **error);

/* Runs `trace record`. The invocation's next word is "record". */
bool trace_record(Invocation *invocation, const TraceSettings *settings, GError **error);
