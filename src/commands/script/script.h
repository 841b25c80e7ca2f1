/* For the subcommands that are `script` by another name. */
#pragma once

#include "commands/script/script_options.h"

/* `given` has the initial values of the options. */
bool script_run(Invocation *invocation, const InputSettings *given, GError **error);
