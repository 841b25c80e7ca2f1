#include "base/file/untrusted_file.h"
#include "base/text.h"
#include "cli/preferences.h"
#include "commands/commands.h"

#include <jansson.h>
#include <malloc.h>
#include <stdatomic.h>
#include <sys/resource.h>

static const char *aliased_name(const char *word)
{
    for (const Command *const *each = commands; *each; each++)
        if ((*each)->aliases && text_list_has((*each)->aliases, " ", word))
            return (*each)->name;
    return NULL;
}

/* Parses the options before the command's name, which may itself look like one, as --help does. */
static const Command *find_command(Invocation *invocation, GError **error)
{
    char **argv = invocation->words;
    guint count = argv[0] != NULL;
    while (argv[count] && !aliased_name(argv[count]))
        count++;
    g_autofree char **leading = g_new0(char *, count + 1);
    char **rest = memcpy(leading, argv, count * sizeof *argv);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    if (count &&
        options_parse(leading_options, &(OptionTargets){.settings = invocation, .given = given},
                      true, &rest, error) == OPTIONS_WRONG)
        return NULL;
    static const char *const only_help[] = {"--help", NULL};
    invocation->words = argv[rest - leading] ? argv + (rest - leading) : (char **)only_help;
    return command_find(commands, aliased_name(*invocation->words) ?: *invocation->words, error);
}

static void explain_cost(i64 start_us)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    terminal_say("took %.3f s, and at most %ld MiB of memory",
                 (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC,
                 usage.ru_maxrss >> 10);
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
    const i64 start_us = g_get_monotonic_time();
    tune_malloc();
    /* Otherwise jansson would silently drop what it cannot allocate. */
    json_set_alloc_funcs(g_malloc, g_free);
    /* Parsing reorders the words, and a recording keeps them as they were typed. */
    g_auto(GStrv) command_line = g_strdupv(argv);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    Invocation invocation = {
        .commands = commands, .command_line = command_line, .given = given, .words = argv};
    g_log_set_handler(CHANGED_FILE_LOG, G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO, note_changed_input,
                      &invocation);
    file_survive_truncation();

    g_autoptr(GError) error = NULL;
    invocation.command = find_command(&invocation, &error);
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
    if (invocation.verbosity)
        explain_cost(start_us);
    g_autofree char *see_help = g_strdup_printf(" (see 'perch help %s')", invocation.command->name);
    if (error)
        terminal_say_error(error, invocation.status == STATUS_USAGE ? see_help : "");
    return invocation.status ?: error || !is_written ? STATUS_FAILED : STATUS_OK;
}
