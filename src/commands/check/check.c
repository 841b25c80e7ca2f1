#include "cli/command.h"
#include "commands/version/features.h"

static const Option options[] = {
    QUIET_OPTION("only set the exit status"),
    OPTIONS_END,
};

static bool run_feature(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, error))
        return false;
    g_autofree char *list = g_strjoinv(",", invocation->words);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    if (!*names)
        return fail_usage(invocation, error, "name a feature");
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **name = names; *name && !*error; name++)
        if (!feature_check(g_strstrip(*name), out, error))
            invocation->status = STATUS_FAILED;
    invocation->terminal.avoids_pager = true;
    return invocation->is_quiet || terminal_write(&invocation->terminal, out);
}

static const Command *const subcommands[] = {
    &(const Command){
        .name = "check feature",
        .operands = "NAME[,NAME...]",
        .summary = "Say whether perch has these features here, and fail unless it has all",
        .options = options,
        .run = run_feature,
    },
    NULL,
};

static const Example examples[] = {
    {"check feature zstd,libtraceevent", "the status is 0 if it has both"},
    {0},
};

const Command command_check = {
    .name = "check",
    .operands = "SUBCOMMAND",
    .summary = "Say whether perch has a feature",
    .options = options,
    .examples = examples,
    .run = invocation_dispatch,
    .subcommands = subcommands,
};
