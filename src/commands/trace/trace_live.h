/* How `trace` measures: live, or into a file with `trace record`. */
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
    Choice traces_calls;
    const char *output, *hidden_pids;
    int bare_fault_options; /* how often -F had no value */
    bool minor_faults, major_faults, only_summary, with_summary;
} TraceSettings;

/* Sends the output to the file of -o, or else to standard error. */
bool trace_redirect(Invocation *invocation, const TraceSettings *settings, GError **error);

bool trace_live(Invocation *invocation, TraceSettings *settings, GError **error);

/* Runs `trace record`. The invocation's next word is "record". */
bool trace_record(Invocation *invocation, const TraceSettings *settings, GError **error);
