/* Chooses how one event's stacks are taken, from its terms and the command's options. */
#pragma once

#include "events/spec.h"
#include "record/attrs/sampling_options.h"

enum { DEFAULT_FREQUENCY = 4000, LEAST_LIVE_COPY = 16 << 10 };

/* Call it once the event's rate is set. */
bool event_stacks_configure(EventSpec *spec, const SamplingOptions *options, GError **error);
