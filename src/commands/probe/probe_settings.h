/* The options of `probe`, and where its output is collected. */
#pragma once

#include "probe/plan.h"
#include "ui/table/table_output.h"

typedef struct {
    ProbeTargetOptions target;
    PlanOptions plan;
    GPtrArray *added, *defined, *deleted, *variables;
    const char *lines, *filter;
    TableFormat format;
    bool is_dry, shows_definitions, demangles, with_globals, with_ranges;
    Choice demangles_kernel;
    bool uses_cache, is_for_bootconfig;
    GString *out;
    GString *messages; /* perf reports changes on standard error */
} ProbeSettings;
