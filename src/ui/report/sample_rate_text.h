/* How fast a live profile's samples come. */
#pragma once

#include "profile/collect/live.h"

/* To follow a title. */
void sample_rate_write_briefly(SampleRate rate, GString *out);

/* The heading of perf's top --stdio. `target` is such as "all, 4 CPUs". */
void sample_rate_write_heading(SampleRate rate, const Session *session, const GPtrArray *events,
                               const char *target, GString *out);
