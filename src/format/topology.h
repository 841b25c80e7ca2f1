/* Where each CPU sits in a machine, and how a recording stores that. */
#pragma once

#include "format/header.h"

/* The core is -1 for a CPU that is offline. A recording does not have the node. */
typedef struct {
    i32 socket, die, core, node;
} CpuPlace;

/* These take, or return, a CpuPlace for each CPU. A recording may have none. */
GArray *topology_read(const Header *header);
GBytes *topology_pack(const GArray *places);

/* How many different places there are, going by this many leading members. */
unsigned topology_count(const GArray *places, size_t depth);
enum { BY_SOCKET = 1, BY_DIE, BY_CORE };
