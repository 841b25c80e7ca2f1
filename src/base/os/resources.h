/* How much memory and CPU this process may use. In a container that is far less than the machine
 * has. */
#pragma once

#include "base/types.h"

/* The cgroups, v1 or v2, that limit this process's memory: its own and its ancestors. */
typedef struct MemoryLimits MemoryLimits;

/* NULL if there are none. */
MemoryLimits *memory_limits_find(void);
void memory_limits_free(MemoryLimits *limits);
/* How many more bytes the tightest cgroup allows now. Reclaimable caches count as free. */
u64 memory_limits_room(const MemoryLimits *limits);

/* The least of that room, the machine's memory and `ulimit -v`. It reads the cgroup files anew, as
 * the room changes. */
u64 resources_memory(void);

/* How many CPUs the cgroups' quotas amount to, rounded up; UINT_MAX if there is none. */
unsigned resources_cpu_quota(void);
