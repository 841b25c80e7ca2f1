/* Members of Command and Option, for the commands that do not set them yet. */
#pragma once

#include "cli/command.h"

const Example *unmoved_examples(const Command *command);
const ConfigKey *unmoved_config_keys(const Command *command);
const char *unmoved_verb(const Command *command);
Completer *unmoved_completer(const Command *command, const Option *option);
