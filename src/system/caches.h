/* The processor's caches, as sysfs describes them. */
#pragma once

#include "perfdata/topology.h"

/* Returns CpuCaches, by level. `kinds` has a list of CPUs for each kind of core, if there are
 * several. */
GArray *caches_of_host(const GArray *places, const GPtrArray *kinds);
