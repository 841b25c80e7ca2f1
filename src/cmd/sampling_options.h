/* The options that say when to take a sample and what it holds. */
#pragma once

#include "cmd/options.h"

/* Over SamplingOptions. */
extern const Option sampling_options[];
