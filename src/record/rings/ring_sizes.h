/* Chooses the sizes of the ring buffers. `asked` is the size from -m, or 0 to suit the events. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"

/* The likely size for each CPU, for events that copy stacks. */
u64 ring_sizes_likely(u64 asked);

bool ring_sizes_choose(const Measurement *measurement, const GPtrArray *specs, u64 asked,
                       RingSizes *sizes, GError **error);

/* Shrinks them, if copies of that many would take too much of the memory. */
void ring_sizes_fit(RingSizes *sizes, size_t copied_at_once);
