#include "cmd/command.h"

static const Option options[] = {OPTIONS_END};

static void write_overview(GString *out)
{
    g_string_append(out, "usage: perch [--no-pager] COMMAND [OPTION...]\n\n");
    command_write_list(commands, out);
    g_string_append(out, "\nTo start:  perch record -g ./program && perch report\n"
                         "For more:  perch help COMMAND\n");
}

static bool run(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!*invocation->words)
        write_overview(text);
    for (char **name = invocation->words; *name; name++) {
        const Command *command = command_find(commands, *name, error);
        while (command && command->subcommands && name[1])
            command = command_find(command->subcommands, *++name, error);
        if (!command)
            return false;
        command_write_help(command, text);
    }
    return terminal_write(&invocation->terminal, text);
}

const Command command_help = {
    .name = "help",
    .operands = "[COMMAND [SUBCOMMAND]]",
    .summary = "Show the commands, or one command's options",
    .options = options,
    .run = run,
};
