/* Selects the events that report system calls, and that copy what their arguments point at. */
#pragma once

#include "commands/trace/syscall_filter.h"
#include "events/selection.h"
#include "record/recorder.h"

enum { USUAL_STACK_COPY = 1024 };

typedef struct {
    const SyscallFilter *calls;
    bool wants_strings;
    u64 stack_copy_size;      /* 0: structures and buffers are not wanted */
    bool follows_descriptors; /* adds the calls that open, copy and close descriptors */
    /* Calls that need a copy of the stack get an event of their own. That saves much room, but in a
     * file `perf trace` would read only the first event of each tracepoint. */
    bool splits_events;
    const char *filter; /* a tracepoint filter for all the events; may be NULL */
} SyscallEventOptions;

/* Adds the events to the selection, and the registers that they sample to `record`. */
bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           RecordOptions *record, GError **error);

/* A 64-bit x86 program can make 32-bit calls, with int $0x80. Only these registers tell them apart.
 * They are numbered as in a sample's mask. */
enum { CALL_CX = 2, CALL_SI = 4, CALL_DI = 5, CALL_IP = 8 };
