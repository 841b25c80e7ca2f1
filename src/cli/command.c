#include "cli/command.h"

#include "base/error.h"
#include "fields/field.h"

const char *command_word(const Command *command)
{
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

const Command *command_find(const Command *const *list, const char *name, GError **error)
{
    const bool is_family = strchr((*list)->name, ' ');
    const Command *found = NULL;
    unsigned count = 0;
    g_autoptr(GString) matches = g_string_new(NULL);
    for (; *list; list++) {
        const char *word = command_word(*list);
        if (str_equal(word, name))
            return *list;
        if (*name && g_str_has_prefix(word, name)) {
            found = *list;
            g_string_append_printf(matches, count++ ? " or %s" : "%s", word);
        }
    }
    if (count > 1)
        return fail_null(error, ERROR_INVALID, "'%s' could be %s", name, matches->str);
    if (!found && is_family)
        return fail_null(error, ERROR_NOT_FOUND, "'%s' is not one of its subcommands", name);
    return found
               ?: fail_null(error, ERROR_NOT_FOUND,
                            "'%s' is not a perch command (see 'perch help')", name);
}

void command_write_list(const Command *const *list, GString *out)
{
    for (; *list; list++)
        g_string_append_printf(out, "  %-14s%s\n", command_word(*list), (*list)->summary);
}

void command_write_usage(const Command *command, GString *out)
{
    g_string_append_printf(out, "perch %s [OPTION...]%s%s", command->name,
                           command->operands ? " " : "", command->operands ?: "");
}

/* Whether `words` start with all the words of `name`. */
static bool starts_with_name(const char *words, const char *name)
{
    return g_str_has_prefix(words, name) && strchr(" ", words[strlen(name)]);
}

/* A subcommand's examples are among those of its top-level command. */
static void write_examples(const Command *const *commands, const char *name, GString *out)
{
    while (!starts_with_name(name, (*commands)->name))
        commands++;
    const Example *examples = (*commands)->examples;
    int width = 0;
    for (const Example *each = examples; each && each->words; each++)
        if (starts_with_name(each->words, name))
            width = MAX(width, (int)strlen(each->words));
    for (const Example *each = examples; each && each->words; each++)
        if (starts_with_name(each->words, name))
            g_string_append_printf(out, "  perch %-*s  # %s\n", width, each->words, each->purpose);
}

/* Lists the registry's names for the first option that takes them. */
static void write_field_names(const Command *command, Completer *complete, FieldUse use,
                              GString *out)
{
    enum { WIDTH = 96 };
    g_autoptr(GArray) options = options_flatten(command->options);
    FOR_EACH(Option, option, options) {
        if (option->complete != complete)
            continue;
        g_autofree char *names = field_names(use);
        g_string_append_printf(out, "\nFields for --%s:", option->name);
        size_t column = WIDTH;
        for (char *rest = names, *name; (name = strsep(&rest, " "));) {
            const bool wraps = column + strlen(name) >= WIDTH;
            g_string_append_printf(out, wraps ? "\n  %s" : " %s", name);
            column = (wraps ? 1 : column) + 1 + strlen(name);
        }
        g_string_append_c(out, '\n');
        return;
    }
}

void command_write_help(const Command *const *commands, const Command *command, GString *out)
{
    command_write_usage(command, g_string_append(out, "usage: "));
    write_examples(commands, command->name, g_string_append(out, "\n\n"));
    g_string_append_printf(out, "\n%s.\n\n", command->summary);
    g_autoptr(GArray) options = options_flatten(ALL_OPTIONS_OF(command));
    options_write_help(options, out);
    write_field_names(command, complete_sort_keys, FIELD_IN_REPORT, out);
    write_field_names(command, complete_sample_fields, FIELD_IN_SCRIPT, out);
    write_field_names(command, complete_numbers, FIELD_AS_NUMBER, out);
    if (command->subcommands) {
        g_string_append_printf(out, "\nSubcommands ('perch help %s NAME' has their options):\n",
                               command->name);
        command_write_list(command->subcommands, out);
    }
}
