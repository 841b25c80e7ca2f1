/* The kernel's list of probes in tracefs, which all processes share. */
#pragma once

#include "probe/definition.h"

/* Whether this kernel has such probes, and lets this user add them. */
bool dynamic_events_check(int tracefs, ProbeKind kind, GError **error);

/* Returns every ProbeDefinition. An event with several places has one for each. */
GArray *dynamic_events_list(int tracefs, GError **error);

/* If the event exists and has the same fields, it gains a place. */
bool dynamic_events_add(int tracefs, const ProbeDefinition *definition, GError **error);

/* Removes an event with all its places. False, with errno, on failure: EBUSY while it is in use.
 * Takes no lock and allocates nothing, so a forked child may call it. */
bool dynamic_events_remove(int tracefs, const char *group, const char *event);
