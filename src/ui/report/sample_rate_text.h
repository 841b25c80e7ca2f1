/* How fast a live profile's samples come. */
#pragma once

#include "profile/collect/live.h"

/* To follow a title. */
void pace_write_briefly(Pace pace, GString *out);

/* The heading of perf's top --stdio. `target` is such as "all, 4 CPUs". */
void pace_write_heading(Pace pace, const Session *session, const GPtrArray *events,
                        const char *target, GString *out);
