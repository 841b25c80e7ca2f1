/* Converts the sampling options into each event's attr. */
#pragma once

#include "base/error.h"
#include "events/parse/parse.h"
#include "record/attrs/sampling_options.h"

/* The name of the event to use when none is given. */
const char *sampling_default_event(const EventSources *sources, const SamplingOptions *options);
/* The current kernel.perf_event_max_sample_rate. */
u64 sampling_frequency_limit(void);
/* The event's frequency before that limit is applied; 0 if it has a period instead. */
u64 sampling_wanted_frequency(const EventSpec *spec, const SamplingOptions *options);

/* Where there are no hardware counters, samples the clock in place of cycles, as perf does. */
void sampling_substitute_clock(EventList *events, MessageFunction *warn);

bool sampling_configure(GPtrArray *specs, const SamplingOptions *options, GError **error);
