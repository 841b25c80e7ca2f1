/* The events as a recording has them, once stacks are unwound and switches are waits. */
#pragma once

#include "record/attrs/sampling.h"

/* Returns Events. */
GPtrArray *stored_events_new(const GPtrArray *specs, const SamplingOptions *options);
