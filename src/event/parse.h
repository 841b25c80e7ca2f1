/* What users write after -e. */
#pragma once

#include "format/event.h"

/*
 * Appends an Event for each item of a list such as "cycles:u,sched:sched_switch". `*tracefs` is -1
 * until a tracepoint needs it opened; the caller closes it.
 */
bool event_list_parse(const char *text, GPtrArray *events, int *tracefs, GError **error);

/* The "system:name" of a parsed tracepoint, without its modifiers. */
char *event_tracepoint_name(const Event *event);
