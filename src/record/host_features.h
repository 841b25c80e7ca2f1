/* The header features that describe this machine in a recording. */
#pragma once

#include "perfdata/io/writer.h"
#include "perfdata/usage.h"

/* `command_line` is perch's own. */
void host_features_add(Writer *writer, char *const *command_line, const GPtrArray *pmus);

/* Stores a reading of the recording's clock with the time of day, so that readers can convert
 * between them. */
void host_features_add_clock(Writer *writer, i32 clock);
void host_features_add_usage(Writer *writer, const TargetUsage *usage);

/* The caller owns these payloads. Each is NULL if it would be empty. */
typedef struct {
    GBytes *of_cpu;    /* FEATURE_CPU_PMU_CAPS: of the PMU that is named "cpu" */
    GBytes *of_others; /* FEATURE_PMU_CAPS */
} HostCapabilities;

HostCapabilities host_capabilities(const GPtrArray *pmus);
