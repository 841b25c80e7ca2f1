/* Probes that stay until they are removed. */
#pragma once

#include "probe/plan.h"

/* Adds all of the plan's probes, or on failure none. */
bool persistent_probes_add(int tracefs, GArray *plan, MessageFunction *notify, GError **error);

/* The existing ProbeDefinitions whose events pass the filter. */
GArray *persistent_probes_find(int tracefs, const char *filter, GError **error);

/* Removes as many as possible, and appends their events' names to `removed`. */
bool persistent_probes_remove(int tracefs, const GArray *definitions, bool is_dry,
                              GPtrArray *removed, GError **error);
