/* Adds the probes that time functions. They share a few events, as each event is slow to close, and
 * each hit says which site it is from. */
#pragma once

#include "commands/trace/latency/timed_function.h"
#include "events/selection.h"
#include "events/tracepoint/trace_binding.h"
#include "probe/boundaries.h"
#include "probe/matching.h"

typedef struct {
    TimedFunction *function;
    unsigned roles;         /* BOUNDARY_ bits */
    bool sets_return_probe; /* each hit is to have one of a return probe */
    bool is_return_probe;   /* it fires in the caller, once the function has returned */
    u8 popped;              /* the bytes that have left the stack by then */
    u64 caller_mask;        /* of the bits of HIT_CALLER that count */
} LatencySite;

/* A hit's fields. The last two are 0 except in Go: the goroutine, and the top of its stack. */
enum { HIT_SITE, HIT_SP, HIT_CALLER, HIT_GOROUTINE, HIT_STACK_TOP };
extern const TraceSpec latency_probe_specs[];

typedef struct {
    Selection *selection; /* gains the probes and their events */
    LoadedFiles *files;
    GArray *sites; /* LatencySite, by HIT_SITE */
} LatencyProbes;

/* `copies` are the function's FunctionCopy pointers. The kernel's always get return probes. */
bool latency_probes_add(const LatencyProbes *probes, TimedFunction *function,
                        const ProbeTarget *target, const GPtrArray *copies, bool uses_return_probes,
                        GError **error);

#define RETURN_PROBE_ADVICE \
    "add %return to its name, but only if no exception or coroutine switch passes through it"
