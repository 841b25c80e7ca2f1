/* The event that reports mappings, names, forks and the kernel's new code, into rings of its own.
 */
#pragma once

#include "record/attrs/sampling.h"

/* Whether any of the events samples the kernel. */
bool tracker_needs_kernel_code(const GPtrArray *specs);

/* Its records look like those of the first of `specs`. */
EventSpec *tracker_new(const GPtrArray *specs, const SamplingOptions *options);

/* Once both are open, makes the tracker a part of the first event, as recordings have it. */
void tracker_merge(const EventSpec *tracker, Event *first);
