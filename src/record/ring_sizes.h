/* How large a recording's rings are to be. `asked` is 0 for a size that suits the events. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"

/* What each CPU's is likely to be, for events that copy stacks. */
u64 ring_sizes_likely(u64 asked);

bool ring_sizes_choose(const Measurement *measurement, const GPtrArray *specs, u64 asked,
                       RingSizes *sizes, GError **error);
