/* The events that tell of system calls, and of the strings that they are given. */
#pragma once

#include "events/selection.h"
#include "events/syscalls/syscall_filter.h"

typedef struct {
    const SyscallFilter *choice;
    bool wants_strings;
    bool follows_descriptors; /* so the calls that open, copy and close them are needed too */
    const char *filter;       /* for every one of the events; may be NULL */
} SyscallEventOptions;

/* Adds them to the selection. `*has_strings` is whether this kernel can tell of any. */
bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           bool *has_strings, GError **error);

/* A 64-bit x86 program can make 32-bit calls, with int $0x80. Only these registers tell them apart.
 * They are numbered as in a sample's mask. */
enum { CALL_CX = 2, CALL_SI = 4, CALL_DI = 5, CALL_IP = 8 };
/* The mask of those that the events need on this machine. */
u64 syscall_events_registers(void);

/* Whether a tracepoint is one of those that bring strings. */
bool syscall_event_brings_strings(const char *tracepoint);
