/* Where each CPU sits in a machine, and how a recording stores that. */
#pragma once

#include "perfdata/header.h"

/* The core is -1 for a CPU that is offline. A recording does not have the last two. */
typedef struct {
    i32 socket, die, core;
    i32 first_thread; /* of its core, whose number may repeat in each cluster */
    i32 node;
} CpuPlace;

/* Its strings are interned. */
typedef struct {
    u32 level, line_size, sets, ways;
    const char *type, *size, *cpus;
} CpuCache;

/* These take, or return, a CpuPlace for each CPU. A recording may have none. */
GArray *topology_read(const Header *header);
GBytes *topology_pack(const GArray *places);

/* How many different places there are, going by this many leading members. */
unsigned topology_count(const GArray *places, size_t depth);
enum { BY_SOCKET = 1, BY_DIE, BY_CORE = 4 };

/* Returns the CPUs of that one's core, as ints. */
GArray *topology_threads_of(const GArray *places, int cpu);
/* From ascending ints to "0,2-3". */
char *topology_list_text(const GArray *cpus);

/* Takes CpuCaches. NULL if there are none. */
GBytes *topology_pack_caches(const GArray *caches);
