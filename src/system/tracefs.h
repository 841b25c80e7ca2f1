/* The kernel's tracepoints, as files. */
#pragma once

#include "base/types.h"

/* Opens the root of tracefs; -1 on failure. If tracefs is not mounted, makes a detached mount,
 * which no other process sees and which goes when the descriptor is closed. */
int tracefs_open(GError **error);

/* Each "system:name" that matches the two globs, in order. */
GPtrArray *tracefs_find_events(int tracefs, const char *systems, const char *names);

/* The first tracepoint that exists, of a list such as "a:b|a:c"; or NULL. */
char *tracefs_find_first(int tracefs, const char *names);

/* A file of the tracepoint "system:name", such as "id" or "format"; NULL, with errno, if absent. */
GBytes *tracefs_read_event_file(int tracefs, const char *tracepoint, const char *file);

/* Whether there are kprobes, or ftrace has hooked any function. False where it is not mounted. */
bool tracefs_hooks_functions(void);
