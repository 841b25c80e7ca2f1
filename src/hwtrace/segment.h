/* A segment is the trace from one synchronisation point to the next. Each is decoded on its own,
 * into the ranges of instructions that ran. */
#pragma once

#include "perfdata/auxtrace/synthesized.h"

/* Beside the IP_ flags. A range with one of the first two has no instructions. */
enum {
    RANGE_IS_EVENT = 1 << 11, /* `target` is an index in the segment's events */
    RANGE_IS_GAP = 1 << 12,   /* an event after which the open calls are not known */
    /* A jump into the middle of another function, as by longjmp or an exception. The next range has
     * no flags or instructions, and that function's bounds as its `start` and `target`. */
    RANGE_UNWINDS = 1 << 13,
};

typedef enum { ISA_X86_64, ISA_X86_32, ISA_ARM, ISA_THUMB } InstructionSet;

/* Consecutive instructions. With IP_BRANCH, the last one went to `target`. A branch that is not
 * an instruction, such as an interrupt, is an empty range. */
typedef struct {
    u64 start, target; /* either is 0 where the trace begins or ends */
    u64 time;          /* of the last instruction; the others have the time of the range before */
    u16 size, count;
    u16 flags;
    u8 last_size;
    u8 isa;
} FlowRange;

static inline u64 range_source(const FlowRange *range)
{
    return range->start + range->size - range->last_size;
}

enum { EVENT_ERROR = SYNTH_KINDS, EVENT_TRANSACTION };

typedef struct {
    u32 kind;    /* one of those two, or a SynthKind */
    u32 detail;  /* a TraceErrorCode, a transaction's IP_ flags, or as SynthKind says */
    u64 payload; /* for an error, the binary whose code is missing; or as SynthKind says */
} TraceEvent;

/* From this range on. */
typedef struct {
    u32 first_range;
    ThreadId thread;
} ThreadStart;

typedef struct {
    FlowRange *items;
    u32 count, capacity;
} FlowRanges;

typedef struct {
    /* What is known before it is decoded. */
    GBytes *bytes;
    u32 size;            /* without the start of the next segment, which `bytes` may have too */
    u64 position;        /* in its AUX area */
    u64 time, end_time;  /* bounds on the times of its ranges */
    bool has_clock;      /* otherwise `time` is a guess, and all ranges have it */
    bool has_wrong_time; /* so it is damaged, and is not decoded */
    bool starts_in_loss, ends_in_loss;
    i32 cpu;
    ThreadId thread; /* unless the switches or the trace tell another */
    union {
        struct {
            u64 end_ip; /* where the next segment starts; 0 if it starts with tracing off */
            u64 reference;
            u8 earlier_ratio;
        } pt;
        u32 trace_unit; /* of CoreSight */
    };
    u64 number; /* in the order of cutting */

    FlowRanges ranges;
    u32 start_in_flow; /* the range that begins the trace only if no segment leads there; or 0 */
    GArray *events, *thread_starts;
} Segment;
