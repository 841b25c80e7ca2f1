/* The options that say when to take a sample and what it holds. */
#pragma once

#include "cli/options.h"

/* These fill a SamplingOptions. The basic table has only the rate and the branches. */
extern const Option frequency_options[], call_graph_options[], basic_sampling_options[],
    sampling_options[];

/* Those that `top` has too. They fill a SamplingOptions. */
extern const Option side_band_options[];

/* -m, which fills a u64 with a size in bytes. */
extern const Option ring_options[];
/* Its parser, of pages or of bytes with a unit. It rounds up to what the kernel takes. */
OptionParser ring_size_parse;
/* --threads, which fills a Grouping. */
extern const Option grouping_options[];
