/* The event that reports mappings, names and forks, into rings of its own. */
#pragma once

#include "capture/sampling.h"

/* Its records look like those of the first of `specs`. */
EventSpec *tracker_new(const GPtrArray *specs, const SamplingOptions *options);

/* Once both are open, makes the tracker a part of the first event, as recordings have it. */
void tracker_merge(const EventSpec *tracker, Event *first);
