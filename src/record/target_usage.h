/* Measures what a recording's target has used, besides what its samples show. */
#pragma once

#include "kernel/target/measurement.h"
#include "perfdata/usage.h"

/* For running processes, the times are since they started. */
TargetUsage target_usage_read(const Measurement *measurement, const GArray *unrecorded_pids);
/* What has been used since an `earlier` reading. */
TargetUsage target_usage_since(TargetUsage now, const TargetUsage *earlier);
