/* The options that say when to take a sample and what it holds. */
#pragma once

#include "cli/options.h"

/* Over SamplingOptions: the rate and the branches; and those with all the rest. */
extern const Option basic_sampling_options[], sampling_options[];

/* -m, over a u64 of bytes. */
extern const Option ring_options[];
