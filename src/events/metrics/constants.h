/* The facts about this machine that a metric's formula names as "#NAME". */
#pragma once

#include "events/event_sources.h"

/* Case does not matter. False for a name that is not known. */
bool constant_value(const char *name, const EventSources *sources, bool counts_whole_cores,
                    double *value);
