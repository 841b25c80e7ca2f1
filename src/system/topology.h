/* This machine's CPUs and their caches, as sysfs describes them. */
#pragma once

#include "perfdata/topology.h"

/* Returns a CpuPlace for each CPU that is present, online or not. */
GArray *topology_of_host(void);

/* Returns CpuCaches, sorted by level. On a hybrid machine, `kinds` has a list of CPUs for each kind
 * of core. */
GArray *caches_of_host(const GArray *places, const GPtrArray *kinds);
