#include "base/suggestion.h"
#include "base/text.h"
#include "cli/command.h"
#include "commands/test/capabilities.h"

enum { NAME_WIDTH = 18, SUMMARY_WIDTH = 30 };

typedef struct {
    bool only_lists;
} Settings;

static const Option options[] = {
    {'l', "list", NULL, "only name the abilities", offsetof(Settings, only_lists), option_flag},
    OPTIONS_END,
};

static bool check_names(char *const *names, GError **error)
{
    for (; *names; names++) {
        Nearest nearest = {*names};
        const Ability *ability = abilities;
        for (; ability->name && !str_equal(ability->name, *names); ability++)
            nearest_offer(&nearest, ability->name);
        g_autofree char *hint = nearest_hint(&nearest, " (see 'perch test --list')");
        if (!ability->name)
            return fail(error, "unknown ability '%s'%s", *names, hint);
    }
    return true;
}

static bool try_and_tell(const Ability *ability, GString *out)
{
    g_autoptr(GError) obstacle = NULL;
    g_autofree char *seen = ability->try(&obstacle);
    g_string_append_printf(out, "%-4s%-*s %-*s ", seen ? "ok" : "NO", NAME_WIDTH, ability->name,
                           SUMMARY_WIDTH, ability->summary);
    const char *said = seen ?: obstacle->message;
    text_untrusted_bytes(out, said, strcspn(said, "\n"));
    text_char(out, '\n');
    return seen;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {0};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (g_strcmp0(*invocation->words, "list") == 0) { /* as perf spells it */
        settings.only_lists = true;
        invocation->words++;
    }
    const char *const *names = (const char *const *)invocation->words;
    if (!check_names(invocation->words, error))
        return false;
    invocation->terminal.avoids_pager = true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Ability *ability = abilities; ability->name; ability++) {
        if (*names && !g_strv_contains(names, ability->name))
            continue;
        if (settings.only_lists)
            g_string_append_printf(text, "%-*s %s\n", NAME_WIDTH, ability->name, ability->summary);
        else if (!try_and_tell(ability, text) && (*names || ability->is_essential))
            invocation->status = STATUS_FAILED;
        terminal_write(&invocation->terminal, text);
    }
    return true;
}

const Command command_test = {
    .name = "test",
    .operands = "[ABILITY...]",
    .summary = "Try what this machine can measure, and say how to get the rest",
    .options = options,
    .run = run,
};
