/* The NUMA nodes of the machine that made a recording. */
#pragma once

#include "perfdata/header.h"

/* Returns an int for each CPU: its node, or -1. Empty if the recording does not say. */
GArray *numa_nodes_by_cpu(const Header *header);
