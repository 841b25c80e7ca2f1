/* The events and records that are synthesized from an instruction trace. */
#pragma once

#include "perfdata/sample.h"

/* In the order of perf's letters for them. */
#define IP_FLAG_LETTERS "bcrosyiABEx"
enum {
    IP_BRANCH = 1 << 0,
    IP_CALL = 1 << 1,
    IP_RETURN = 1 << 2,
    IP_CONDITIONAL = 1 << 3,
    IP_SYSTEM = 1 << 4,
    IP_ASYNC = 1 << 5,
    IP_INTERRUPT = 1 << 6,
    IP_ABORT = 1 << 7,
    IP_TRACE_BEGIN = 1 << 8,
    IP_TRACE_END = 1 << 9,
    IP_IN_TRANSACTION = 1 << 10,
    IP_FLAG_MASK = (1 << 11) - 1,
};

/* What a sample of instructions or branches has beyond the kernel's fields. It is one word of raw
 * data, in an event whose config1 is FLOW_DETAIL_MARK. */
typedef struct {
    u32 flags;
    u32 size;  /* of the instruction; 0 if the branch is not one */
    u32 depth; /* how many calls are open after it */
} FlowDetail;

#define FLOW_DETAIL_MARK UINT64_C(0x776f6c66) /* "flow" */

static inline bool attr_has_flow_detail(const Attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE && attr->config1 == FLOW_DETAIL_MARK;
}

static inline u32 flow_detail_encode(FlowDetail detail)
{
    return detail.flags | detail.size << 12 | detail.depth << 16;
}

/* Zeros if the sample has none. */
static inline FlowDetail flow_detail_of(const Attr *attr, const Sample *sample, bool swap)
{
    const u32 word = attr_has_flow_detail(attr) && sample->raw.size >= sizeof(u32)
                         ? load_u32(sample->raw.data, swap)
                         : 0;
    return (FlowDetail){.flags = word & IP_FLAG_MASK, .size = word >> 12 & 15, .depth = word >> 16};
}

/* Tells threads apart. Each CPU has an idle task of its own, and any may run an unknown one. */
static inline i64 traced_thread_key(i32 tid, i32 cpu)
{
    return tid > 0 ? tid : -1 - (i64)(u32)cpu;
}

/* Whether each sample is a branch, from its ip to its address. */
static inline bool attr_lists_branches(const Attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
           attr->period == 1 && !(attr->flags & ATTR_FREQ) && attr->sample_type & PERF_SAMPLE_ADDR;
}

/* perf's type for other packets of Intel PT, and its configs. Their raw data is a u32 and a u64. */
#define TYPE_SYNTHESIZED UINT32_C(0x80000000)
typedef enum {
    SYNTH_PTWRITE, /* whether the ip is exact; the payload */
    SYNTH_MWAIT,   /* 0; the hints, and the extensions from bit 32 */
    SYNTH_PWRE,    /* 0; by hardware in bit 7, then four bits each of sub-state and state */
    SYNTH_EXSTOP,  /* whether the ip is exact */
    SYNTH_PWRX,    /* 0; four bits each of the deepest state, the last, and why it woke */
    SYNTH_CBR,     /* the ratio, and the highest without turbo from bit 16; kHz */
    SYNTH_PSB,     /* 0; its offset in the trace */
    SYNTH_KINDS,
} SynthKind;

/* With perf's numbers for Intel PT. */
typedef enum {
    TRACE_ERROR_BAD_PACKET = 3,
    TRACE_ERROR_NO_CODE = 5,
    TRACE_ERROR_MISMATCH,
    TRACE_ERROR_OVERFLOW,
    TRACE_ERROR_LOST,
    TRACE_ERROR_NO_CALLER, /* a return to a call that an earlier error hid */
    TRACE_ERROR_ENDLESS_LOOP,
    TRACE_ERROR_COUNT,
} TraceErrorCode;

const char *trace_error_text(TraceErrorCode code);

/* The body of an AUXTRACE_ERROR record. */
typedef struct {
    u32 type; /* 1: of an instruction trace */
    u32 code;
    i32 cpu, pid, tid;
    u32 format; /* from 1, it has a time */
    u64 ip, time;
    char message[64];
} TraceErrorBody;

TraceErrorBody trace_error_decode(const Record *record);
