/* The state of following one segment of Intel PT. For this folder only. */
#pragma once

#include "hwtrace/pt/pt_trace.h"

enum { RETURN_STACK_SIZE = 64 }; /* as in the processor */

/* Where a return goes if its packet is only a bit. */
typedef struct {
    u64 address;
    BasicBlock *call;
} CompressedReturn;

typedef struct {
    const PtTrace *trace;
    const Libipt *libipt;
    struct pt_query_decoder *decoder;
    BlockCache *blocks;
    const Segment *segment;
    TraceFlow *flow;

    enum { WALK_DISABLED, WALK_FOLLOWING, WALK_LOST, WALK_ENDED } state;
    int status; /* of the last query */
    u64 ip, tsc;
    u32 silent_blocks, silent_from; /* since the last packet; and the ranges before them */
    /* If it found its way back by a target alone, how many ranges the flow had then; else 0. */
    u32 resumed_at;
    bool is_in_guest, is_aborting;
    u8 ratio;
    /* A change of mode comes before the packet of the branch that makes it. */
    u64 mode_ip;
    InstructionSet next_isa;

    u32 return_top, return_count;
    CompressedReturn returns[RETURN_STACK_SIZE];
} PtWalk;

static inline void pt_walk_set_tsc(PtWalk *walk, u64 tsc)
{
    if (G_LIKELY(tsc == walk->tsc) || !walk->segment->has_clock)
        return;
    walk->tsc = tsc;
    flow_set_time(walk->flow, ticks_to_time(&walk->trace->rate,
                                            pt_whole_tsc(tsc, walk->segment->pt.reference)));
}

/* Sets the ip to one that a packet gave. */
static inline void pt_walk_arrive(PtWalk *walk, u64 ip)
{
    walk->ip = ip;
    if (G_UNLIKELY(ip == walk->mode_ip))
        walk->flow->isa = walk->next_isa;
}

/* Reports an error, after which the place in the code is not known. */
void pt_walk_lose(PtWalk *walk, TraceErrorCode code);
/* The same for a query's error, which may end the walk. */
void pt_walk_fail(PtWalk *walk, int status);
/* Goes on after an error, if the code at `ip` is known. */
void pt_walk_resume(PtWalk *walk, u64 ip);

/* Takes the branches that the next packets tell of, up to an event. */
void pt_walk_follow(PtWalk *walk);
/* Drops a packet, or resumes at its address. */
void pt_walk_skip(PtWalk *walk);
/* These two take only branches that leave no packets. The first stops before an address, and the
 * second after the branch that turned tracing off. Its target is 0 if it is not known. */
void pt_walk_to(PtWalk *walk, u64 address);
void pt_walk_out(PtWalk *walk, u64 target, u64 tsc);
