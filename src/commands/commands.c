#include "cli/command.h"
#include "commands/command_names.h"

#define DECLARE(name) extern const Command command_##name;
#define ADDRESS(name) &command_##name,

FOR_EACH_COMMAND(DECLARE)

const Command *const commands[] = {FOR_EACH_COMMAND(ADDRESS) NULL};
