/* The options of `trace`. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/trace/trace_run.h"
#include "events/selection.h"
#include "record/recorder.h"

typedef struct {
    InputSettings input;
    RecordOptions record;
    Selection selection;
    TraceOptions trace;
    GPtrArray *latency; /* the value of each --latency */
    Choice traces_calls, copies_contents;
    u64 stack_copy_size; /* 0: not given */
    const char *output, *hidden_pids, *added_events;
    int bare_fault_options; /* how often -F had no value */
    bool minor_faults, major_faults, only_summary, with_summary, implies_summary;
} TraceSettings;

extern const Option trace_options[];
extern const ConfigKey trace_config_keys[];

bool trace_options_parse(Invocation *invocation, TraceSettings *settings, GError **error);
/* Checks how they combine, and works out what is to be shown. Not for `trace record`. */
bool trace_options_resolve(Invocation *invocation, TraceSettings *settings, GError **error);
