/* Where each CPU sits in a machine, and how a recording stores that. */
#pragma once

#include "perfdata/header.h"

/* `core` is -1 for an offline CPU. A recording does not store `first_thread` or `node`. */
typedef struct {
    i32 socket, die, core;
    i32 first_thread; /* the core's first CPU, as core numbers may repeat in each cluster */
    i32 node;
} CpuPlace;

/* Its strings are interned. */
typedef struct {
    u32 level, line_size, sets, ways;
    const char *type, *size, *cpus;
} CpuCache;

/* Convert between the feature and an array with a CpuPlace for each CPU, which may be empty. */
GArray *topology_read(const Header *header);
GBytes *topology_pack(const GArray *places);

/* How many sockets, dies or cores there are. `depth` is the number of leading members of CpuPlace
 * to compare. */
unsigned topology_count(const GArray *places, size_t depth);
enum { BY_SOCKET = 1, BY_DIE, BY_CORE = 4 };

/* Returns the CPUs that share a core with `cpu`, as an array of int. */
GArray *topology_threads_of(const GArray *places, int cpu);
/* From ascending ints to "0,2-3". */
char *topology_list_text(const GArray *cpus);

/* Takes CpuCaches. NULL if there are none. */
GBytes *topology_pack_caches(const GArray *caches);
