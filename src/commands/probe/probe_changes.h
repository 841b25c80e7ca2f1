/* Listing, adding and removing probes: the kernel's, or with --cache the stored ones. */
#pragma once

#include "commands/probe/probe_settings.h"

bool probes_list(const ProbeSettings *settings, GError **error);
bool probes_remove(const ProbeSettings *settings, GError **error);
bool probes_add(const ProbeSettings *settings, const ProbeTarget *target, GError **error);
/* Removes, and then adds. */
bool probes_replace(const ProbeSettings *settings, const ProbeTarget *target, GError **error);
