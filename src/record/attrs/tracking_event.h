/* The tracking event: a dummy event that writes the side-band records (mmap, comm, fork, exit and
 * ksymbol) into ring buffers of its own. */
#pragma once

#include "record/attrs/sampling.h"

/* Whether any of the events samples the kernel. */
bool events_sample_kernel(const GPtrArray *specs);

/* Its records have the same layout as those of the first of `specs`. */
EventSpec *tracking_event_new(const GPtrArray *specs, const SamplingOptions *options);

/* Once both are open, adds its flags and ids to the first event, which is how recordings store
 * it. */
void tracking_event_merge(const EventSpec *tracking_event, Event *first);
