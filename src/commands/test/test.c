#include "base/suggestion.h"
#include "base/text.h"
#include "cli/command.h"
#include "commands/test/capabilities.h"

enum { NAME_WIDTH = 18, SUMMARY_WIDTH = 30 };

static const Option options[] = {
    {'l', "list", NULL, "only name the abilities", 0, option_flag},
    OPTIONS_END,
};

static bool check_names(char *const *names, GError **error)
{
    for (; *names; names++) {
        Suggestion suggestion = {.typed = *names};
        const Capability *capability = capabilities;
        for (; capability->name && !str_equal(capability->name, *names); capability++)
            suggestion_offer(&suggestion, capability->name);
        g_autofree char *hint = suggestion_hint(&suggestion, " (see 'perch test --list')");
        if (!capability->name)
            return fail(error, ERROR_INVALID, "unknown ability '%s'%s", *names, hint);
    }
    return true;
}

static bool try_and_print(const Capability *capability, GString *out)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *seen = capability->try(capability, &cause);
    g_string_append_printf(out, "%-4s%-*s %-*s ", seen ? "ok" : "NO", NAME_WIDTH, capability->name,
                           SUMMARY_WIDTH, capability->summary);
    const char *message = seen ?: cause->message;
    text_untrusted_bytes(out, message, strcspn(message, "\n"));
    text_char(out, '\n');
    return seen;
}

static bool run(Invocation *invocation, GError **error)
{
    bool only_lists = false;
    if (!invocation_parse(invocation, &only_lists, error))
        return false;
    if (g_strcmp0(*invocation->words, "list") == 0) { /* as perf spells it */
        only_lists = true;
        invocation->words++;
    }
    const char *const *names = (const char *const *)invocation->words;
    if (!check_names(invocation->words, error))
        return false;
    invocation->terminal.avoids_pager = true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Capability *capability = capabilities; capability->name; capability++) {
        if (*names && !g_strv_contains(names, capability->name))
            continue;
        if (only_lists)
            g_string_append_printf(text, "%-*s %s\n", NAME_WIDTH, capability->name,
                                   capability->summary);
        else if (!try_and_print(capability, text) && (*names || capability->is_essential))
            invocation->status = STATUS_FAILED;
        terminal_write(&invocation->terminal, text);
    }
    return true;
}

static const Example examples[] = {
    {"test", "try everything"},
    {"test --list", "name the things to try"},
    {0},
};

const Command command_test = {
    .name = "test",
    .operands = "[ABILITY...]",
    .summary = "Try what this machine can measure, and say how to get the rest",
    .options = options,
    .run = run,
    .examples = examples,
};
