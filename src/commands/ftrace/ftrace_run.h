/* One run of a tracer on a target: setting it up from the options, and draining it to the end. */
#pragma once

#include "commands/ftrace/ftrace_options.h"
#include "commands/ftrace/tracer_settings.h"

typedef struct {
    Invocation *invocation;
    const FtraceOptions *options;
    Measurement measurement;
    Tracer tracer;
    u64 buffer_size; /* of each CPU */
    u64 lost;        /* known once the run has ended */
} FtraceRun;

typedef enum {
    DRAIN_CAUGHT_UP,
    DRAIN_HAS_MORE,
    DRAIN_UNWANTED, /* nobody reads the output */
} DrainResult;

/* Reads a bounded amount of what the buffers hold. */
typedef DrainResult Drain(void *context);

extern const Command ftrace_latency, ftrace_profile;

/* The operands are the workload. Close the run even if this fails. */
bool ftrace_run_open(FtraceRun *run, Invocation *invocation, FtraceOptions *options,
                     GError **error);
/* Traces until the target ends or a signal comes, and warns of lost events. */
bool ftrace_run_to_end(FtraceRun *run, Drain *drain, void *context, GError **error);
/* Also sets the exit status. */
void ftrace_run_close(FtraceRun *run);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FtraceRun, ftrace_run_close)
