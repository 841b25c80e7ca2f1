/* Chooses the sizes of the ring buffers. `asked` is the size from -m, or 0 to suit the events. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"
#include "record/auxtrace/aux_reader.h"

/* The likely size for each CPU, for events that copy stacks. */
u64 ring_sizes_likely(u64 asked);

bool ring_sizes_choose(const Measurement *measurement, const GPtrArray *specs, u64 asked,
                       RingSizes *sizes, GError **error);

/* Shrinks them, if copies of that many would take too much of the memory. */
void ring_sizes_fit(RingSizes *sizes, size_t copied_at_once);
/* Adds the size of the AUX areas. `asked_for_all` is that same size of -m. */
void ring_sizes_choose_aux(const AuxReader *reader, u64 asked_for_all, RingSizes *sizes);
