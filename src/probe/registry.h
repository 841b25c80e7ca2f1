/* The kernel's list of probes, which is in tracefs and which all processes share. */
#pragma once

#include "probe/definition.h"

/* Whether this kernel has such probes, and lets this user add them. */
bool probe_registry_check(int tracefs, ProbeKind kind, GError **error);

/* Every ProbeDefinition. An event that has several places has one for each. */
GPtrArray *probe_registry_list(int tracefs, GError **error);

/* If the event exists and has the same fields, it gains a place. */
bool probe_registry_add(int tracefs, const ProbeDefinition *definition, GError **error);

/* With all its places. False, with errno, on failure: EBUSY while it is in use. It takes no lock
 * and allocates nothing, so a forked child may call it. */
bool probe_registry_remove(int tracefs, const char *group, const char *event);
