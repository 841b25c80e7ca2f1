/* What `probe` shows of a program, without adding anything. */
#pragma once

#include "commands/probe/probe_settings.h"

typedef bool ProbeQuery(const ProbeSettings *settings, const ProbeTarget *target, GError **error);

ProbeQuery probe_show_definitions, probe_show_lines, probe_show_functions, probe_show_variables;
