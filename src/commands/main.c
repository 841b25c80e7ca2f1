#include "base/file/untrusted_file.h"
#include "base/text.h"
#include "cli/preferences.h"
#include "commands/commands.h"

#include <jansson.h>
#include <malloc.h>
#include <stdatomic.h>

static const Command *find_command(const char *word, GError **error)
{
    for (const Command *const *each = commands; *each; each++)
        if ((*each)->aliases && text_list_has((*each)->aliases, " ", word))
            word = (*each)->name;
    return command_find(commands, word, error);
}

/* Parses the options that come before the command's name. */
static void take_options(Invocation *invocation)
{
    for (const char *word; (word = *invocation->words); invocation->words++) {
        if (str_equal(word, "--no-pager"))
            invocation->terminal.avoids_pager = true;
        else if (str_equal(word, "--buildid-dir") && invocation->words[1])
            g_setenv("PERF_BUILDID_DIR", *++invocation->words, true);
        else
            return;
    }
}

/* GLib would dump core when an allocation fails. */
static void exit_if_out_of_memory(const char *domain, GLogLevelFlags level, const char *message,
                                  void *context)
{
    static const char text[] = "perch: out of memory (raise ulimit -v, or set PERCH_THREADS=1)\n";
    if (strstr(message, "failed to allocate")) {
        file_write_all(STDERR_FILENO, text, strlen(text));
        _exit(STATUS_FAILED);
    }
    g_log_default_handler(domain, level, message, context);
}

/* When a running program's file changes, only that file's symbols are lost, so warn and go on.
 * `record` keeps a binary mapped long after reading it, so it ignores a change that caused no
 * fault. */
static void note_changed_input(G_GNUC_UNUSED const char *domain, GLogLevelFlags level,
                               const char *message, void *context)
{
    Invocation *invocation = context;
    if (level & G_LOG_LEVEL_INFO && invocation->is_measuring && !invocation->terminal.is_live)
        return;
    char *_Atomic *first = invocation->is_measuring || invocation->command->reads_live_binaries
                               ? &invocation->changed_file
                               : &invocation->terminal.changed_input;
    char *none = NULL, *copy = g_strdup(message);
    if (!atomic_compare_exchange_strong(first, &none, copy))
        g_free(copy);
}

/* A page costs more to get from the kernel than to fill, so keep freed memory for reuse. */
static void tune_malloc(void)
{
    enum { KEPT = 32 << 20, STEP = 1 << 20, LARGEST_IN_HEAP = 1280 << 10 };
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT);
    mallopt(M_TOP_PAD, STEP);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, exit_if_out_of_memory, NULL);
    tune_malloc();
    /* Otherwise jansson would silently drop what it cannot allocate. */
    json_set_alloc_funcs(g_malloc, g_free);
    /* Parsing reorders the words, and a recording keeps them as they were typed. */
    g_auto(GStrv) command_line = g_strdupv(argv);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    Invocation invocation = {.commands = commands,
                             .command_line = command_line,
                             .given = given,
                             .words = argv[0] ? argv + 1 : argv};
    take_options(&invocation);
    g_log_set_handler(CHANGED_FILE_LOG, G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO, note_changed_input,
                      &invocation);
    file_survive_truncation();

    g_autoptr(GError) error = NULL;
    char help[] = "--help", *only_help[] = {help, NULL};
    if (!*invocation.words)
        invocation.words = only_help;
    invocation.command = find_command(*invocation.words, &error);
    if (!invocation.command) {
        terminal_say("%s", error->message);
        return STATUS_USAGE;
    }

    bool is_whole;
    g_autoptr(GPtrArray) preferences = preferences_read(
        invocation.command->ignores_config ? 0 : SCOPE_SYSTEM | SCOPE_USER, &is_whole);
    invocation.preferences = preferences;
    preferences_begin(&invocation);

    invocation.command->run(&invocation, &error);
    bool is_written = terminal_close(&invocation.terminal);
    output_file_clear(&invocation.terminal.file);
    g_autofree char *changed_file = invocation.changed_file;
    if (changed_file)
        terminal_say("warning: %s, so its names and its callers cannot be trusted", changed_file);
    g_autofree char *change = invocation.terminal.changed_input;
    if (change) {
        g_clear_error(&error);
        error_set(&error, ERROR_DAMAGED, "%s, so the result cannot be trusted (run it again)",
                  change);
    }
    g_autofree char *see_help = g_strdup_printf(" (see 'perch help %s')", invocation.command->name);
    if (error)
        terminal_say_error(error, invocation.status == STATUS_USAGE ? see_help : "");
    return invocation.status ?: error || !is_written ? STATUS_FAILED : STATUS_OK;
}
