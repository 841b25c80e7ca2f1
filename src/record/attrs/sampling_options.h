/* When to take samples, and what they hold. */
#pragma once

#include "base/error.h"
#include "record/attrs/sample_parts.h"

/* For a hardware trace. */
typedef struct {
    u64 area_size, snapshot_size; /* 0: not given */
    bool takes_snapshots, takes_last_snapshot;
    MessageFunction *warn; /* may be NULL */
} AuxOptions;

/* What a recording can say of the things that were there before it began. */
enum { SYNTH_TASKS = 1, SYNTH_MAPPINGS = 2, SYNTH_CGROUPS = 4, SYNTH_ALL = 7 };

typedef struct {
    u64 frequency, period; /* 0: not given */
    StackOptions stacks;
    u64 fields; /* PERF_SAMPLE_ bits, beyond the default ones */
    u64 branches, user_registers, interrupt_registers;
    i32 clock;
    Choice time, has_period, maps_data, maps_build_ids;
    bool only_user_stacks, only_kernel_stacks;
    bool data_mappings; /* the default for `maps_data` */
    bool switches, namespaces, cgroups, running_time;
    bool counts_threads, takes_no_samples;
    unsigned unsynthesized; /* SYNTH_ bits */
    bool overwrites, no_buffering, omits_build_ids, omits_bpf, per_thread, off_cpu;
    bool waits_have_kernel_stacks;
    u64 wait_threshold; /* in nanoseconds: shorter waits are summed */
    bool may_defer;     /* the records' reader joins deferred call chains to their samples */
    bool keeps_rate;    /* lose samples sooner than lower the rate */
    bool is_system_wide, names_clock;
    u64 likely_ring_size;
    AuxOptions trace;
} SamplingOptions;
