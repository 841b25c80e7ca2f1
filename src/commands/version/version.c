#include "cli/command.h"
#include "commands/version/features.h"

/* The version of perf whose output perch matches. */
#define PERF_VERSION "6.1"

static const Option options[] = {
    {0, "build-options", NULL, "also list the features, as perf names them", 0, option_flag},
    OPTIONS_END,
};

static bool run(Invocation *invocation, GError **error)
{
    bool lists_features = str_equal(*invocation->words, "-vv");
    if (!invocation_parse(invocation, &lists_features, error))
        return false;
    g_autofree char *name = g_path_get_basename(*invocation->command_line);
    const bool is_called_perf = str_equal(name, "perf") || g_str_has_prefix(name, "perf_");
    g_autoptr(GString) text =
        g_string_new(is_called_perf ? "perf version " PERF_VERSION ".0 (perch " PERCH_VERSION ")\n"
                                    : "perch version " PERCH_VERSION "\n");
    if (lists_features)
        features_write(text);
    invocation->terminal.avoids_pager = true;
    return terminal_write(&invocation->terminal, text);
}

static const Example examples[] = {
    {"version", "the version"},
    {"version --build-options", "and the features"},
    {0},
};

const Command command_version = {
    .name = "version",
    .summary = "Show perch's version",
    .options = options,
    .examples = examples,
    .aliases = "--version -v -vv",
    .run = run,
};
