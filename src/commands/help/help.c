#include "cli/completion.h"
#include "cli/manual.h"
#include "commands/commands.h"

typedef struct {
    const char *manual;
    bool lists, completes;
} Settings;

static const Option options[] = {
    {0, "list-cmds", NULL, "only name the commands", offsetof(Settings, lists), option_flag},
    {0, "man", "DIR", "write the manual pages there", offsetof(Settings, manual), option_text},
    {0, "complete", NULL, "for shells: what the last of the words after -- could be",
     offsetof(Settings, completes), option_flag},
    {'a', "all", NULL, "no effect: every command is listed", 0, option_without_effect},
    REFUSED('w', "web", NULL,
            "the manual is in share/doc/perch, and 'man perch-COMMAND' has a command's page"),
    REFUSED('i', "info", NULL, "'man perch-COMMAND' has a command's page"),
    {.include = clobber_options},
    OPTIONS_END,
};

static void write_overview(GString *out)
{
    g_string_append(out, "usage: " PERCH_USAGE "\n\n");
    command_write_list(commands, out);
    g_string_append(out, "\nTo start:  perch record -g ./program && perch report\n"
                         "For more:  perch help COMMAND\n");
}

static bool write_help(const Invocation *invocation, GString *text, GError **error)
{
    if (!*invocation->words)
        write_overview(text);
    for (char **name = invocation->words; *name; name++) {
        const Command *command = command_find(commands, *name, error);
        while (command && command->subcommands && name[1])
            command = command_find(command->subcommands, *++name, error);
        if (!command)
            return false;
        command_write_help(commands, command, text);
    }
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.lists = str_equal(*invocation->words, "--list-cmds")};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_allows_only(invocation, "man", "clobber", error) ||
        !invocation_allows_only(invocation, "complete", "", error))
        return false;
    if (settings.manual)
        return manual_write(commands, settings.manual, invocation_output_flags(invocation), error);
    g_autoptr(GString) text = g_string_new(NULL);
    if (settings.lists)
        for (const Command *const *each = commands; *each; each++)
            g_string_append_printf(text, each[1] ? "%s " : "%s\n", (*each)->name);
    else if (settings.completes)
        completion_write(commands, invocation->words, text);
    else if (!write_help(invocation, text, error))
        return false;
    return terminal_write(&invocation->terminal, text);
}

static const Example examples[] = {
    {"help record", "one command's options"},
    {"help sched latency", "a subcommand's"},
    {0},
};

const Command command_help = {
    .name = "help",
    .operands = "[COMMAND [SUBCOMMAND]]",
    .summary = "Show the commands, or one command's options",
    .options = options,
    .examples = examples,
    .aliases = "-h --help --list-cmds",
    .operands_are_commands = true,
    .ignores_config = true,
    .run = run,
};
