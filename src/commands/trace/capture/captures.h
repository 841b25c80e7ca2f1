/* Gives a thread's call the strings and the memory that the kernel copied for it. */
#pragma once

#include "commands/trace/tracees.h"
#include "events/tracepoint/trace_binding.h"
#include "perfdata/sample.h"

typedef struct {
    TraceField text, address;
} StringFields;

/* How to read an event that copies something. */
typedef struct {
    TraceBinding binding; /* its kind is 0 for any other event */
    StringFields strings[MOST_ARGUMENTS];
    u32 string_count;
} Capture;

/* `tracepoint` may be NULL. */
Capture capture_bind(const Tracepoint *tracepoint);
void capture_apply(const Capture *capture, Tracee *tracee, Bytes raw);

/* For a sample of the call's entry or exit, which may have a copy of the stack. */
void capture_stack(Tracee *tracee, Moment moment, const Sample *sample, const Arch *arch);
