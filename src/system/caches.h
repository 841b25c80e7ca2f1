/* The processor's caches, as sysfs describes them. */
#pragma once

#include "perfdata/topology.h"

/* Returns CpuCaches, sorted by level. On a hybrid machine, `kinds` has a list of CPUs for each kind
 * of core. */
GArray *caches_of_host(const GArray *places, const GPtrArray *kinds);
