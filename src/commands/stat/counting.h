/* One run of `stat`. */
#pragma once

#include "commands/stat/counts.h"
#include "events/tool_events.h"
#include "kernel/target/measurement.h"

typedef struct {
    u64 interval_ms, interval_count, timeout_ms; /* 0: not given */
    CountedScope scope;
} CountingOptions;

/* Visits the counts after each interval and at the end. The caller detaches the measurement. */
bool counting_run(Measurement *measurement, GPtrArray *specs, const CountingOptions *options,
                  CountsVisitor *visit, void *context, GError **error);
