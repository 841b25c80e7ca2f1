#include "cmd/command.h"

static const char *command_name(const char *word)
{
    if (!word || str_equal(word, "--help") || str_equal(word, "-h"))
        return "help";
    return str_equal(word, "--version") || str_equal(word, "-v") ? "version" : word;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Parsing reorders the words, and a recording keeps them as they were typed. */
    g_auto(GStrv) command_line = g_strdupv(argv);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    Invocation invocation = {
        .command_line = command_line, .given = given, .words = argv[0] ? argv + 1 : argv};
    if (g_strcmp0(*invocation.words, "--no-pager") == 0) {
        invocation.terminal.avoids_pager = true;
        invocation.words++;
    }

    g_autoptr(GError) error = NULL;
    invocation.command = command_find(commands, command_name(*invocation.words), &error);
    if (!invocation.command) {
        terminal_say("%s", error->message);
        return STATUS_USAGE;
    }
    char help[] = "help", *only_help[] = {help, NULL};
    if (!*invocation.words)
        invocation.words = only_help;

    invocation.command->run(&invocation, &error);
    bool is_written = terminal_close(&invocation.terminal);
    g_autofree char *see_help = g_strdup_printf(" (see 'perch help %s')", invocation.command->name);
    if (error)
        terminal_say_error(error, invocation.status == STATUS_USAGE ? see_help : "");
    return invocation.status ?: error || !is_written ? STATUS_FAILED : STATUS_OK;
}
