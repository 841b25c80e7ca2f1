/* Converts the sampling options into each event's attr. */
#pragma once

#include "base/error.h"
#include "events/parse/parse.h"
#include "record/attrs/sample_parts.h"

typedef struct {
    u64 frequency, period; /* 0: not given */
    StackOptions stacks;
    u64 fields; /* PERF_SAMPLE_ bits, beyond the default ones */
    u64 branches, user_registers, interrupt_registers;
    i32 clock;
    Choice time;
    bool only_user_stacks, only_kernel_stacks;
    bool data_mappings, switches, namespaces, running_time;
    bool overwrites, no_buffering, omits_build_ids, omits_bpf, per_thread, off_cpu;
    bool keeps_rate; /* lose samples sooner than lower the rate */
    u64 likely_ring_size;
} SamplingOptions;

/* The name of the event to use when none is given. */
const char *sampling_default_event(const EventSources *sources, const SamplingOptions *options);
/* The current kernel.perf_event_max_sample_rate. */
u64 sampling_frequency_limit(void);
/* The event's frequency before that limit is applied; 0 if it has a period instead. */
u64 sampling_wanted_frequency(const EventSpec *spec, const SamplingOptions *options);

/* Where there are no hardware counters, samples the clock in place of cycles, as perf does. */
void sampling_substitute_clock(EventList *events, MessageFunction *warn);

bool sampling_configure(GPtrArray *specs, const SamplingOptions *options, GError **error);
