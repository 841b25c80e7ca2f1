/* The events that --itrace asks for, which are added to the recording's header. */
#pragma once

#include "hwtrace/format.h"
#include "hwtrace/itrace_options.h"

/* Each event is NULL unless its samples are wanted. */
typedef struct {
    const Event *instructions, *branches, *transactions, *others[SYNTH_KINDS];
    u16 branch_mask; /* a branch with any of these flags is wanted */
    ItraceOptions options;
    /* Between samples of instructions: in nanoseconds with `is_by_time`, or else in instructions.
     */
    u64 period;
    bool is_by_time;
    bool has_times; /* else a range's time is a position in the recording */
} SynthesizedEvents;

bool synthesized_events_add(SynthesizedEvents *events, Header *header, const ItraceOptions *options,
                            const TraceTraits *traits, GError **error);

/* Unless the user has asked for a period, chooses one that gives about 100,000 samples. */
void synthesized_events_fit_period(SynthesizedEvents *events, u64 trace_size);

static inline const Event *synthesized_event_of(const SynthesizedEvents *events,
                                                const TraceEvent *event)
{
    return event->kind == EVENT_TRANSACTION ? events->transactions
           : event->kind == EVENT_ERROR     ? NULL
                                            : events->others[event->kind];
}
