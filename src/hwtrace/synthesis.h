/* Turns a part's ranges into the records of ordinary samples. */
#pragma once

#include "hwtrace/part.h"

/* Records that are contiguous, and in time order. */
typedef struct {
    u32 offset, size, count;
    u64 time, last_time;
} RecordGroup;

enum { MOST_SYNTHESIZED_EVENTS = 3 + SYNTH_KINDS };

typedef struct {
    GByteArray *bytes;
    GArray *groups;
    u32 samples[MOST_SYNTHESIZED_EVENTS]; /* by an event's index, modulo their number */
    /* A sample's period is the instructions since the last one, which may be in an earlier part. */
    u32 first_period_at; /* in `bytes`; 0 if there is no such sample */
    u64 unsampled;       /* instructions at the end */
} PartRecords;

/* What a worker needs for it. */
typedef struct {
    const SynthesizedEvents *events;
    const TraceFormat *format;
    void *format_state;
    unsigned worker;
    TracedCode *code;
} Synthesizer;

/* `state` is the thread's at the part's start, and is changed. `size` is an estimate, in bytes. */
PartRecords synthesize_part(const Synthesizer *synthesizer, const FlowPart *part, ThreadPast *state,
                            u32 size);
