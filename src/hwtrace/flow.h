/* What a decoder is given: it asks for the code that the thread had, and says what ran. That
 * becomes a segment's ranges. */
#pragma once

#include "hwtrace/segment.h"
#include "hwtrace/traced_code.h"
#include "perfdata/auxtrace/trace_context.h"

enum { LONGEST_RANGE = 2048 }; /* in instructions */

typedef struct {
    TracedCode *code;
    const TraceContext *context;
    Segment *segment;
    FlowRanges ranges;
    u64 time;
    u64 next_switch;
    const Execution *execution;
    bool is_full;       /* the rest of the segment is dropped */
    bool is_open;       /* the last range can grow */
    bool knows_thread;  /* from the trace, so the switches are not needed */
    u16 lasting_flags;  /* those of every range */
    InstructionSet isa; /* of the ranges from now on */
} TraceFlow;

void flow_start(TraceFlow *flow, Segment *segment, TracedCode *code, const TraceContext *context);
void flow_finish(TraceFlow *flow);

/* Time never goes back, or past the segment's end. */
void flow_set_time(TraceFlow *flow, u64 time);
void flow_set_thread(TraceFlow *flow, i32 tid);

Bytes flow_wait_for_code(TraceFlow *flow, u64 address);

static inline Bytes flow_code_at(TraceFlow *flow, u64 address)
{
    const Bytes code = traced_code_at(flow->code, address);
    return G_LIKELY(code.size) ? code : flow_wait_for_code(flow, address);
}

void flow_grow(TraceFlow *flow);

/* Adds instructions that ran, of which only the last may have branched. They follow the last ones,
 * or the last branch's target. `range` needs no time or instruction set. */
ALWAYS_INLINE void flow_add(TraceFlow *flow, FlowRange range)
{
    FlowRanges *ranges = &flow->ranges;
    FlowRange *last = &ranges->items[ranges->count - 1];
    const bool is_later = last->time != flow->time;
    if (flow->is_open && range.count && last->count + range.count <= LONGEST_RANGE) {
        range.start = last->start;
        range.size += last->size;
        range.count += last->count;
    } else {
        if (G_UNLIKELY(ranges->count == ranges->capacity))
            flow_grow(flow);
        last = &ranges->items[ranges->count++];
    }
    range.time = flow->time;
    range.isa = (u8)flow->isa;
    flow->is_open = !range.flags && range.count && !is_later;
    range.flags |= flow->lasting_flags;
    *last = range;
}

/* A branch that is no instruction. */
static inline void flow_add_branch(TraceFlow *flow, u64 from, u64 to, u16 flags)
{
    flow_add(flow, (FlowRange){.start = from, .target = to, .flags = IP_BRANCH | flags});
}

/* With `is_in_flow`, this is a synchronisation point in the midst of running code. */
void flow_begin(TraceFlow *flow, u64 address, bool is_in_flow);

/* Call this after adding a jump to a computed address. */
void flow_check_for_unwinding(TraceFlow *flow);

void flow_add_event(TraceFlow *flow, u64 address, TraceEvent event);
void flow_add_error(TraceFlow *flow, u64 address, TraceErrorCode code);

/* Takes back all that was added since the flow had `count` ranges. */
void flow_take_back(TraceFlow *flow, u32 count);
