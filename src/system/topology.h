/* Where each CPU sits in this machine. */
#pragma once

#include "perfdata/topology.h"

/* Returns a CpuPlace for each CPU that is present, online or not. */
GArray *topology_of_host(void);
