/* One run of a command: parsing its words, and checking the options that were given. */
#include "cli/command.h"

#include "base/text.h"
#include "cli/preferences.h"

static bool set_cache(G_GNUC_UNUSED void *target, const char *folder, G_GNUC_UNUSED GError **error)
{
    return g_setenv("PERF_BUILDID_DIR", folder, true);
}

static bool set_exec_path(G_GNUC_UNUSED void *target, const char *folder, GError **error)
{
    return folder ? g_setenv("PERF_EXEC_PATH", folder, true)
                  : fail(error, ERROR_UNSUPPORTED,
                         "perch has no folder of helpers (--exec-path=DIR names one with scripts)");
}

const Option leading_options[] = {
    {0, "no-pager", NULL, "write straight to the terminal", offsetof(Invocation, pages),
     option_choice_no},
    {'p', "paginate", NULL, "use the pager, whatever the settings say", offsetof(Invocation, pages),
     option_choice},
    {0, "buildid-dir", "DIR", "keep binaries there, in place of ~/.debug", 0, set_cache},
    {0, "exec-path", "[=DIR]", "look for scripts there", 0, set_exec_path},
    REFUSED(0, "debug", "NAME", "give -v after the command's name"),
    REFUSED(0, "debug-file", "FILE",
            "give -v after the command's name, and redirect standard error"),
    REFUSED(0, "debugfs-dir", "DIR", "perch finds tracefs wherever it is mounted; leave it out"),
    REFUSED(0, "html-path", NULL, "the manual is in share/doc/perch; see also 'perch help'"),
    REFUSED(0, "list-opts", NULL, "see 'perch help'"),
    OPTIONS_END,
};

const Option general_options[] = {
    VERBOSE_OPTION("say what perch is doing, and why a name or a stack is missing"),
    QUIET_OPTION("give no notes, and warn only of damage"),
    OPTIONS_END,
};

MessageFunction *invocation_explainer(const Invocation *invocation)
{
    return invocation->verbosity ? terminal_say : message_discard;
}

MessageFunction *invocation_notifier(const Invocation *invocation)
{
    return invocation->is_quiet ? message_discard : terminal_say;
}

/* Returns false, as the command must stop there. */
static bool show_help(Invocation *invocation)
{
    g_autoptr(GString) help = g_string_new(NULL);
    command_write_help(invocation->commands, invocation->command, help);
    terminal_write(&invocation->terminal, help);
    return false;
}

bool invocation_parse(Invocation *invocation, void *settings, GError **error)
{
    const Command *command = invocation->command;
    if (invocation->configured != command)
        preferences_apply(invocation, command->config_keys, settings);
    invocation->configured = command;
    const OptionTargets targets = {
        .settings = settings, .invocation = invocation, .given = invocation->given};
    OptionsResult result =
        options_parse(ALL_OPTIONS_OF(command), &targets,
                      command->runs_a_command || command->subcommands, &invocation->words, error);
    if (result == OPTIONS_WANT_HELP)
        return show_help(invocation);
    if (result == OPTIONS_WRONG)
        return invocation_mark_usage_error(invocation);
    if (invocation->verbosity)
        preferences_explain(invocation, command->config_keys);
    return command->operands || invocation_limit_operands(invocation, 0, error);
}

/* Fails with a usage error if `name` is NULL or names no subcommand. */
static bool select_subcommand(Invocation *invocation, const char *name, GError **error)
{
    const Command *chosen = name ? command_find(invocation->command->subcommands, name, error)
                                 : fail_null(error, ERROR_INVALID, "give a subcommand");
    if (!chosen)
        return invocation_mark_usage_error(invocation);
    invocation->command = chosen;
    return true;
}

bool invocation_run_subcommand(Invocation *invocation, void *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error) ||
        !select_subcommand(invocation, *invocation->words, error))
        return false;
    invocation->settings = settings;
    return invocation->command->run(invocation, error);
}

static const Command *subcommand_at(const Command *family, char *const *word)
{
    return text_list_has("-i -o --input --output", " ", word[-1])
               ? NULL
               : command_find(family->subcommands, *word, NULL);
}

bool invocation_dispatch(Invocation *invocation, GError **error)
{
    const Command *family = invocation->command;
    char **words = invocation->words, **name = words + 1;
    while (*name && words[1][0] == '-' && !subcommand_at(family, name))
        name++;
    for (char **word = words; !*name && *word; word++)
        if (word_asks_for_help(*word))
            return show_help(invocation);
    if (!select_subcommand(invocation, *name, error))
        return false;
    /* Work on a copy, as `words` is also the command line that a recording stores. */
    g_autofree char **others = g_new0(char *, g_strv_length(words));
    for (char **other = others; *words; words++)
        if (words != name)
            *other++ = *words;
    invocation->words = others;
    return invocation->command->run(invocation, error);
}

bool invocation_mark_usage_error(Invocation *invocation)
{
    invocation->status = STATUS_USAGE;
    return false;
}

bool invocation_limit_operands(Invocation *invocation, guint most, GError **error)
{
    return g_strv_length(invocation->words) <= most ||
           fail_usage(invocation, error, "unexpected argument '%s'", invocation->words[most]);
}

bool invocation_has_any(const Invocation *invocation, const char *names)
{
    FOR_EACH_POINTER(char, name, invocation->given)
        if (text_list_has(names, " ", name))
            return true;
    return false;
}

const Option clobber_options[] = {
    {0, "clobber", NULL, "let the output replace a file of another kind"},
    OPTIONS_END,
};

OutputFlags invocation_output_flags(const Invocation *invocation)
{
    return invocation_has_any(invocation, "clobber") ? OUTPUT_CLOBBERS : 0;
}

bool invocation_publish(const Invocation *invocation, OutputFile *file, GError **error)
{
    const char *change = invocation->terminal.changed_input;
    return change ? fail(error, ERROR_DAMAGED, "%s", change) : output_file_publish(file, error);
}

static bool check_combination(Invocation *invocation, const char *mode, const char *names,
                              bool are_allowed, GError **error)
{
    if (!invocation_has_any(invocation, mode))
        return true;
    FOR_EACH_POINTER(char, name, invocation->given)
        if (!str_equal(name, mode) && text_list_has(names, " ", name) != are_allowed)
            return fail_usage(invocation, error, "--%s and --%s cannot be used together", mode,
                              name);
    return true;
}

bool invocation_excludes(Invocation *invocation, const char *mode, const char *names,
                         GError **error)
{
    return check_combination(invocation, mode, names, false, error);
}

bool invocation_allows_only(Invocation *invocation, const char *mode, const char *names,
                            GError **error)
{
    return check_combination(invocation, mode, names, true, error);
}
