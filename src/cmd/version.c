#include "cmd/command.h"

static const Option options[] = {OPTIONS_END};

static bool run(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, error))
        return false;
    g_autoptr(GString) text = g_string_new("perch version " PERCH_VERSION "\n");
    return terminal_write(&invocation->terminal, text);
}

const Command command_version = {
    .name = "version",
    .summary = "Show perch's version",
    .options = options,
    .run = run,
};
