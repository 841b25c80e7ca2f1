/* The time from one tracepoint to another, in the same thread. */
#pragma once

#include "commands/ftrace/ftrace_histogram.h"
#include "commands/ftrace/ftrace_options.h"

/* `names` are two, each "system:name" or only a name. */
bool event_pairs_time(Invocation *invocation, FtraceOptions *options, char *const *names,
                      FtraceHistogram *histogram, GError **error);
