/* Chooses the sizes of the ring buffers. `asked` is the size from -m, or 0 to suit the events. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"

/* The likely size for each CPU, for events that copy stacks. */
u64 ring_sizes_likely(u64 asked);

/* `groups` is how many groups of CPUs have readers of their own. */
bool ring_sizes_choose(const Measurement *measurement, const GPtrArray *specs, u64 asked,
                       unsigned groups, RingSizes *sizes, GError **error);
