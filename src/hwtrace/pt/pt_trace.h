/* What is known of an Intel PT trace from its recording. For this folder only. */
#pragma once

#include "hwtrace/format.h"
#include "hwtrace/pt/pt_blocks.h"

typedef struct {
    Libipt libipt;
    const AuxIndex *index;
    struct pt_config config; /* without any bytes */
    TickRate rate;
    bool has_clock, compresses_returns, is_snapshot;
    GArray *filters;   /* AddressFilter */
    GPtrArray *blocks; /* a BlockCache for each worker */
} PtTrace;

/* A range of a file, or with no path of the kernel. */
typedef struct {
    u64 start, size;
    char *path;
} AddressFilter;

static inline struct pt_config pt_config_for(const PtTrace *trace, Bytes bytes)
{
    struct pt_config config = trace->config;
    config.begin = (u8 *)bytes.data;
    config.end = config.begin + bytes.size;
    return config;
}

/* A packet has the low 56 bits of the TSC, and `reference` is a whole reading from near then. */
static inline u64 pt_whole_tsc(u64 tsc, u64 reference)
{
    return reference + sign_extend(tsc - reference, 56);
}

bool pt_cut(void *state, AreaCursor *cursor, GPtrArray *segments);
void pt_decode(void *state, unsigned worker, const Segment *segment, TraceFlow *flow);
