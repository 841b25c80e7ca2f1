/* Declares command_NAME for each name in meson.build. */
#pragma once

#include "cli/command.h"
#include "commands/command_names.h"

#define DECLARE_COMMAND(name) extern const Command command_##name;

FOR_EACH_COMMAND(DECLARE_COMMAND)

/* Every top-level command, then NULL. */
extern const Command *const commands[];
