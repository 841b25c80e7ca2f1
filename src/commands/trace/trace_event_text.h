/* The parts of trace's lines that are not system calls: other events, faults and stacks. */
#pragma once

#include "engine/worker.h"

typedef struct TraceStacks TraceStacks;

/* `most_frames` of 0 is no limit. */
TraceStacks *trace_stacks_new(const Session *session, u64 most_frames);
void trace_stacks_free(TraceStacks *stacks);

/* Loads the stack of the worker's sample, and returns its depth: 0 without a worker or a stack. */
u32 trace_stacks_load(TraceStacks *stacks, Worker *worker, bool with_kernel);
/* Writes a line for each frame of the loaded stack. */
void trace_stacks_write(TraceStacks *stacks, GString *out);

/* "minfault [function+0x1a] => file@0x1000 (d.)" */
void trace_fault_write(TraceStacks *stacks, Worker *worker, bool is_major, GString *out);
/* "system:name(field: value, ...)" */
void trace_event_write(const Worker *worker, bool uses_print_format, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceStacks, trace_stacks_free)
