/* A hybrid processor has a PMU for each kind of core, and an event must name the right one. */
#pragma once

#include "base/types.h"

#define HOST_PMUS "/sys/bus/event_source/devices"

/* The type of the PMU in `folder` that lists `cpu` as its own; 0 if none does. */
u32 core_pmu_type(const char *folder, int cpu);
