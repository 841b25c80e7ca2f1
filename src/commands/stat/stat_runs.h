/* Runs the measurement as often as was asked, and shows the result. */
#pragma once

#include "commands/stat/stat_options.h"

bool stat_runs_repeat(Invocation *invocation, StatSettings *settings, GPtrArray *specs,
                      GError **error);
bool stat_runs_compare(Invocation *invocation, StatSettings *settings, GPtrArray *specs,
                       GError **error);
