/* Selects the events that report system calls and their string arguments. */
#pragma once

#include "commands/trace/syscall_filter.h"
#include "events/selection.h"
#include "record/recorder.h"

typedef struct {
    const SyscallFilter *calls;
    bool wants_strings;
    bool follows_descriptors; /* adds the calls that open, copy and close descriptors */
    const char *filter;       /* a tracepoint filter for all the events; may be NULL */
} SyscallEventOptions;

/* Adds the events to the selection, and the registers that they sample to `record`. */
bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           RecordOptions *record, GError **error);

/* A 64-bit x86 program can make 32-bit calls, with int $0x80. Only these registers tell them apart.
 * They are numbered as in a sample's mask. */
enum { CALL_CX = 2, CALL_SI = 4, CALL_DI = 5, CALL_IP = 8 };
