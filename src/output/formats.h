/* A profile in the formats of other tools. */
#pragma once

#include "analysis/histogram.h"
#include "output/terminal.h"

typedef struct {
    const Histogram *histogram; /* of single events */
    const Table *table;         /* the one to write, in a format that has room for one */
    bool counts_samples;        /* rather than periods, where there is room for one number */
    bool has_other_tables;      /* too, where there is room */
    Terminal *terminal;
} Conversion;

typedef void FormatWriter(const Conversion *conversion);

FormatWriter folded_write, flame_svg_write, pprof_write;
/* These need a profile with TIMELINE_EXTRAS. */
FormatWriter firefox_write, chrome_trace_write;
