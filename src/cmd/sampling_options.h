/* The options that say when to take a sample and what it holds. */
#pragma once

#include "cmd/options.h"

/* Over SamplingOptions: the rate and the branches; and those with all the rest. */
extern const Option basic_sampling_options[], sampling_options[];

OptionParser option_ring_size; /* u64, in bytes */
