/* The kernel's tracepoints, as files. */
#pragma once

#include "base/types.h"

/*
 * Opens the root of tracefs; -1 on failure. If it is not mounted, makes a mount that is attached
 * nowhere: no process can see it, and it goes when the descriptor is closed.
 */
int tracefs_open(GError **error);

/* Each "system:name" that fits the two shell patterns, in order. */
GPtrArray *tracefs_find_events(int tracefs, const char *systems, const char *names);

/* Of the names in a list such as "a:b|a:c", the first that is a tracepoint's; or NULL. */
char *tracefs_find_first(int tracefs, const char *names);

/* A file of the tracepoint "system:name", such as "id" or "format"; NULL, with errno, if absent. */
GBytes *tracefs_read_event_file(int tracefs, const char *tracepoint, const char *file);

/* Whether there are kprobes, or ftrace has hooked any function. False where it is not mounted. */
bool tracefs_hooks_functions(void);
