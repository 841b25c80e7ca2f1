/* Selects the events that report system calls and their string arguments. */
#pragma once

#include "events/selection.h"
#include "events/syscalls/syscall_filter.h"

typedef struct {
    const SyscallFilter *calls;
    bool wants_strings;
    bool follows_descriptors; /* adds the calls that open, copy and close descriptors */
    const char *filter;       /* a tracepoint filter for all the events; may be NULL */
} SyscallEventOptions;

/* Adds the events to the selection. `*has_strings` is false if strings are wanted but this kernel
 * cannot capture them. */
bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           bool *has_strings, GError **error);

/* A 64-bit x86 program can make 32-bit calls, with int $0x80. Only these registers tell them apart.
 * They are numbered as in a sample's mask. */
enum { CALL_CX = 2, CALL_SI = 4, CALL_DI = 5, CALL_IP = 8 };
/* The mask of the registers that the events must sample on this machine. */
u64 syscall_events_registers(void);
