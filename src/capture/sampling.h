/* From what the user asked of `record` to each event's attr. */
#pragma once

#include "format/event.h"

typedef struct {
    enum { STACKS_NONE, STACKS_FRAME_POINTER, STACKS_DWARF } method;
    u32 copy_size; /* for DWARF */
    u16 max_depth; /* for frame pointers; 0: the kernel's limit */
} StackOptions;

typedef struct {
    u64 frequency, period; /* 0: not given */
    StackOptions stacks;
    i32 clock;
    bool samples_cpu, omits_build_ids;
} SamplingOptions;

/* "fp[,DEPTH]" or "dwarf[,SIZE]". */
bool stack_options_parse(StackOptions *options, const char *text, GError **error);

/* The name of the event to use when none is given. */
const char *sampling_default_event(void);
/* The most samples a second that the kernel allows just now. */
u64 sampling_frequency_limit(void);

/* Sets the events up to sample a command and its children from its exec on. */
bool sampling_configure(GPtrArray *events, const SamplingOptions *options, GError **error);
