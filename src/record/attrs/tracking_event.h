/* The event that reports mappings, names, forks and the kernel's new code, into rings of its own.
 */
#pragma once

#include "record/attrs/sampling.h"

/* Whether any of the events samples the kernel. */
bool events_sample_kernel(const GPtrArray *specs);

/* Its records look like those of the first of `specs`. */
EventSpec *tracking_event_new(const GPtrArray *specs, const SamplingOptions *options);

/* Once both are open, makes the tracker a part of the first event, as recordings have it. */
void tracking_event_merge(const EventSpec *tracking_event, Event *first);
