/* For the commands that are presets of `stat`. */
#pragma once

#include "cli/command.h"

extern const Option stat_options[];

/* The invocation's command must have those options. */
bool stat_run(Invocation *invocation, GError **error);
