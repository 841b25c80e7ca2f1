/* Fits a list of events to the hardware trace among them. */
#pragma once

#include "events/spec.h"
#include "record/attrs/sampling_options.h"

/* The first event that has a hardware trace; or NULL. */
const EventSpec *trace_event_in(const GPtrArray *specs);

/* The last step of sampling_configure. It may append dummy events, for the records that a decoder
 * needs. */
bool trace_events_configure(GPtrArray *specs, const SamplingOptions *options, GError **error);
