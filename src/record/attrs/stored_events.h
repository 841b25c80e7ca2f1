/* The Events as the file has them, after stack copies have become call chains and context switches
 * have become off-CPU samples. */
#pragma once

#include "record/attrs/sampling_options.h"

GPtrArray *stored_events_new(const GPtrArray *specs, const SamplingOptions *options);
