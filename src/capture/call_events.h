/* The events that tell of system calls, and of the strings that they are given. */
#pragma once

#include "event/selection.h"
#include "event/syscall_choice.h"

typedef struct {
    const SyscallChoice *choice;
    bool wants_strings;
    bool follows_descriptors; /* so the calls that open, copy and close them are needed too */
    const char *filter;       /* for every one of the events; may be NULL */
} CallEventOptions;

/* Adds them to the selection. `*has_strings` is whether this kernel can tell of any. */
bool call_events_select(Selection *selection, const CallEventOptions *options, bool *has_strings,
                        GError **error);

/* Whether a tracepoint is one of those that bring strings. */
bool call_event_brings_strings(const char *tracepoint);
