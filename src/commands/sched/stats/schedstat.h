/* The counters of /proc/schedstat, as the kernel's Documentation/scheduler/sched-stats.rst
 * describes them. A snapshot is an array of SchedstatLines, in which each CPU's domains follow it.
 */
#pragma once

#include "base/error.h"

enum { OLDEST_SCHEDSTAT = 15, SCHEDSTAT_WITH_NAMES = 17, NEWEST_SCHEDSTAT = 17 };
enum { CPU_COUNTERS = 9, NARROW_CPU_COUNTERS = 6, MOST_DOMAIN_COUNTERS = 45 };
enum { ALL_CPUS = -1, NO_DOMAIN = -1 };

/* The counters of a CPU, or of one of its scheduling domains. The strings are interned, or NULL. */
typedef struct {
    i32 cpu, domain;
    u32 version;
    u64 jiffies;
    const char *name;        /* of the domain */
    const char *mask, *cpus; /* the domain's CPUs, in hexadecimal and as a list */
    u32 namesakes; /* how many of the CPU's domains before it have that name, as NUMA's do */
    u32 cpu_count; /* how many CPUs the counters are the sum of */
    u64 counters[MOST_DOMAIN_COUNTERS];
} SchedstatLine;

static inline unsigned schedstat_counter_count(const SchedstatLine *line)
{
    return line->domain == NO_DOMAIN               ? CPU_COUNTERS
           : line->version >= SCHEDSTAT_WITH_NAMES ? MOST_DOMAIN_COUNTERS
                                                   : 36;
}

/* Whether a counter has 32 bits, and not 64. */
static inline bool schedstat_counter_is_narrow(const SchedstatLine *line, unsigned index)
{
    return line->domain != NO_DOMAIN || index < NARROW_CPU_COUNTERS;
}

/* Whether a line is of one of `cpus`, which is NULL for all. */
static inline bool schedstat_is_selected(const SchedstatLine *line, const GArray *cpus)
{
    return !cpus || sorted_ints_have(cpus, line->cpu);
}

/* `snapshots` holds one and then another. Returns how much the counters and the jiffies of `cpus`
 * grew: first their sums, with ALL_CPUS, and then each. Fails unless the two snapshots match. */
GArray *schedstat_growth(const GArray *snapshots, const GArray *cpus, GError **error);

/* Whether two lines are of the same kind of domain, or both of CPUs. */
bool schedstat_levels_match(const SchedstatLine *a, const SchedstatLine *b);
