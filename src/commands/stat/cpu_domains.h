/* Which CPUs share a cache or a cluster, on this machine or in a recording. */
#pragma once

#include "events/pmu.h"
#include "perfdata/topology.h"

/* As in "L3-ID8", a cache's id is its first CPU. A cluster has no level. */
typedef struct {
    i32 level, id;
} CpuDomain;

/* Those that return an array give a CpuDomain for each of the CpuPlaces. A `level` of 0 is each
 * CPU's last. */
GArray *cache_domains_of_host(const GArray *places, const GPtrArray *pmus, u32 level,
                              GError **error);
GArray *cache_domains_read(const Header *header, const GArray *places, u32 level, GError **error);
GArray *cluster_domains_of_host(const GArray *places);

/* Gives the CpuPlaces their nodes. False if the recording has none. */
bool nodes_read(const Header *header, GArray *places);
