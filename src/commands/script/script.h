/* For the subcommands that are `script` by another name. */
#pragma once

#include "cli/shared_options/input.h"

extern const Option script_options[];

/* `given` has the initial values of the options. */
bool script_run(Invocation *invocation, const InputSettings *given, GError **error);
