/* The events as they are stored in the file, after stack copies have become call chains and context
 * switches have become off-CPU samples. */
#pragma once

#include "record/attrs/sampling.h"

/* Returns Events. */
GPtrArray *stored_events_new(const GPtrArray *specs, const SamplingOptions *options);
