#include "commands/commands.h"

#define COMMAND_ADDRESS(name) &command_##name,

const Command *const commands[] = {FOR_EACH_COMMAND(COMMAND_ADDRESS) NULL};
