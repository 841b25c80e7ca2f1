/* Which row a count belongs in: that of its CPU, core, cache, thread and so on. */
#pragma once

#include "commands/stat/counts.h"
#include "perfdata/topology.h"

#define CORE_LABEL "S%d-D%d-C%d"

typedef enum {
    SPLIT_NONE,
    SPLIT_CPU,
    SPLIT_CORE,
    SPLIT_CACHE,
    SPLIT_CLUSTER,
    SPLIT_DIE,
    SPLIT_SOCKET,
    SPLIT_NODE,
    SPLIT_THREAD,
    SPLIT_PORT
} Split;

typedef struct {
    Split split;
    u32 cache_level;       /* 0: the last */
    const GArray *places;  /* CpuPlace */
    const GArray *domains; /* CpuDomain, to split by cache or cluster */
    const GArray *ports;   /* RootPort, to split by those */
    bool scales;           /* a multiplexed count is scaled up to the whole time */
    bool merges_core_kinds, keeps_pmus_apart;
    bool repeats_cores; /* the sum of a core is shown for each of its CPUs */
} AggregationOptions;

/* Rows are in the order of these numbers. */
typedef struct {
    i32 parts[4];
} SplitKey;

SplitKey split_key_of(const AggregationOptions *options, const CountSet *counts,
                      const Count *count);
/* `row` is the count's key. */
char *split_label(const AggregationOptions *options, SplitKey row, const CountSet *counts,
                  const Count *count);

/* Its members are -1 if it is not known. */
CpuPlace split_place_of(const AggregationOptions *options, int cpu);
