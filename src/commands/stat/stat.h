/* For the commands that are presets of `stat`. */
#pragma once

#include "commands/stat/stat_options.h"

/* The invocation's command must have stat_options. */
bool stat_run(Invocation *invocation, GError **error);
