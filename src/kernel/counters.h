/* Events opened on a process, once for each CPU, with one ring for each CPU that they all share. */
#pragma once

#include "format/event.h"
#include "kernel/ring.h"

#include <sys/types.h>

typedef struct {
    GArray *cpus;
    GArray *fds;   /* int: all the CPUs of the first event, then of the second ... */
    GArray *rings; /* Ring */
} Counters;

/* Whether this machine has the event at all, permission aside. */
bool counter_exists(const Attr *attr);

/* Fills in the events' ids. Their attrs and names may change, to what the kernel allows. */
bool counters_open(Counters *counters, GPtrArray *events, pid_t pid, GError **error);
/* Makes rings of `size` bytes. With `may_shrink`, makes smaller ones if that much cannot be locked.
 */
bool counters_map_rings(Counters *counters, size_t size, bool may_shrink, GError **error);
void counters_disable(const Counters *counters);
/* Samples that found a ring full; 0 on kernels too old to say. */
u64 counters_lost(const Counters *counters, const Event *event);
void counters_clear(Counters *counters);
