/* PERF_SAMPLE_DATA_SRC: the kind of a memory access, and where it found its data. */
#pragma once

#include "perfdata/abi.h"

/* Values that older headers lack. */
enum { SNOOPX_PEER = 2, HOPS_SHIFT = 43 };

#define SOURCE_BITS(part, value) ((u64)PERF_MEM_##part##_##value << PERF_MEM_##part##_SHIFT)
#define SOURCE_FROM_PEER ((u64)SNOOPX_PEER << PERF_MEM_SNOOPX_SHIFT)
#define SOURCE_READS SOURCE_BITS(OP, LOAD)
#define SOURCE_WRITES SOURCE_BITS(OP, STORE)
#define SOURCE_LOCKS SOURCE_BITS(LOCK, LOCKED)

/* The line was in another core's cache, and had been changed there. */
static inline bool source_hit_modified(u64 source)
{
    return source & SOURCE_BITS(SNOOP, HITM);
}

static inline bool source_is_remote(u64 source)
{
    return source &
           (SOURCE_BITS(REMOTE, REMOTE) | SOURCE_BITS(LVL, REM_CCE1) | SOURCE_BITS(LVL, REM_CCE2) |
            SOURCE_BITS(LVL, REM_RAM1) | SOURCE_BITS(LVL, REM_RAM2));
}
