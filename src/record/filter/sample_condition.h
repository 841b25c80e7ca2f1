/* The language of --filter for events that are not tracepoints: comparisons joined by "||", in
 * lists joined by commas, as in "period > 1000, cpu == 1 || cpu == 2". */
#pragma once

#include "base/error.h"
#include "events/spec.h"
#include "perfdata/sample.h"

/* Parses `spec->sampling.filter`. Fails if the event's samples lack a field that it names. */
GArray *sample_conditions_parse(const EventSpec *spec, GError **error);
bool sample_conditions_hold(const GArray *conditions, const Sample *sample);
