/* A live profile's sample rate, as top shows it. */
#pragma once

#include "profile/collect/live_profile.h"

/* Such as ", 4000 a second, 3 lost", to follow a title. */
void sample_rate_write_briefly(SampleRate rate, GString *out);

/* The heading of perf's top --stdio. `target` is such as "all, 4 CPUs". */
void sample_rate_write_heading(SampleRate rate, const Session *session, const GPtrArray *events,
                               const char *target, GString *out);
