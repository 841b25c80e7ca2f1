#include "commands/script/named/named_run.h"

#include "base/text.h"
#include "cli/shared_options/measuring.h"
#include "commands/record/record.h"
#include "commands/script/named/named_script.h"
#include "commands/script/named/perf_shell.h"

/* Ctrl-C is for the recorder and the script, and the shells wait for them. */
#define OUTLASTS_INTERRUPT "trap : INT; "

typedef struct {
    char **first, **end;
} WordRange;

typedef struct {
    Invocation *invocation;
    const NamedScript *script;
    WordRange options; /* script's own */
    GString *command;  /* for the shell */
} NamedRun;

typedef struct {
    const char *input, *output;
} ExportSettings;

/* As perf's flamegraph and gecko have them. */
static const Option export_options[] = {
    {'o', "output", "FILE", "write to FILE", offsetof(ExportSettings, output), option_text},
    {0, "save-only", "FILE", "the same", offsetof(ExportSettings, output), option_text},
    {'i', "input", "FILE", "the recording", offsetof(ExportSettings, input), option_text},
    NO_EFFECT("allow-download", NULL, "the page needs no template"),
    OPTIONS_END,
};

static WordRange words_from(char **first)
{
    return (WordRange){.first = first, .end = first + g_strv_length(first)};
}

static void add_word(GString *command, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(command, " %s", quoted);
}

static void add_words(GString *command, WordRange words)
{
    for (char **word = words.first; word < words.end; word++)
        add_word(command, *word);
}

static void add_sourcing(GString *command, const char *path)
{
    text_add(command, "; .");
    add_word(command, path);
}

/* Parses a copy of the words, as parsing may reorder them. `*operand` is the first, or NULL. */
static bool parse_words(Invocation *invocation, const Option *table, const OptionTargets *targets,
                        WordRange words, const char **operand, GError **error)
{
    const size_t count = (size_t)(words.end - words.first);
    g_autofree char **copy = g_new0(char *, count + 2);
    copy[0] = (char *)"script";
    memcpy(copy + 1, words.first, count * sizeof *copy);
    char **rest = copy;
    const OptionsResult result = options_parse(table, targets, true, &rest, error);
    *operand = *rest;
    if (result == OPTIONS_WANT_HELP) {
        g_autoptr(GString) help = g_string_new(NULL);
        command_write_help(invocation->commands, invocation->command, help);
        terminal_write(&invocation->terminal, help);
        return false;
    }
    return result == OPTIONS_PARSED || invocation_mark_usage_error(invocation);
}

/* A mistake is reported here, as perf's shell scripts hide the recorder's messages. */
static bool has_target(Invocation *invocation, WordRange words, bool *has_one, GError **error)
{
    const Option table[] = {{.include = record_options}, {.include = general_options}, OPTIONS_END};
    RecordSettings settings = record_default_settings(invocation);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    Invocation record = {.given = given};
    const OptionTargets targets = {.settings = &settings, .invocation = &record, .given = given};
    const char *workload;
    const bool is_parsed = parse_words(invocation, table, &targets, words, &workload, error);
    measuring_clear(&settings.selection);
    *has_one = workload || invocation_has_any(&record, "all-cpus pid tid uid cpu");
    return is_parsed;
}

static bool add_record(const NamedRun *run, WordRange words, bool is_live, GError **error)
{
    GString *command = run->command;
    bool has_one;
    if (!has_target(run->invocation, words, &has_one, error))
        return false;
    text_add(command, run->script->record   ? "set --"
                      : run->script->export ? "perf record -g"
                                            : "perf record");
    text_add(command, has_one ? "" : " -a");
    if (is_live)
        text_add(command, has_one && invocation_has_any(run->invocation, "all-cpus") ? " -a -q -o -"
                                                                                     : " -q -o -");
    else
        add_words(command, run->options); /* at most -a, -q and -v */
    add_words(command, words);
    if (run->script->record)
        add_sourcing(command, run->script->record);
    return true;
}

static bool add_export(const NamedRun *run, WordRange arguments, GError **error)
{
    const ExportScript *export = run->script->export;
    ExportSettings settings = {.output = export->output};
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    const char *stray;
    if (!parse_words(run->invocation, export_options,
                     &(OptionTargets){.settings = &settings, .given = given}, arguments, &stray,
                     error) ||
        (stray && !fail_usage(run->invocation, error, "unexpected argument '%s'", stray))) {
        g_prefix_error(error, "%s is 'perch %s' (for perf's script, give -s %s.py): ", export->name,
                       export->command, export->name);
        return false;
    }
    g_string_append_printf(run->command, "perf %s", export->command);
    add_word(run->command, settings.output);
    for (char **word = run->options.first; word < run->options.end; word++)
        if (!text_list_has("-a --all-cpus", " ", *word))
            add_word(run->command, *word);
    if (settings.input) {
        text_add(run->command, " -i");
        add_word(run->command, settings.input);
    }
    if (!run->invocation->is_quiet) {
        text_add(run->command, " && printf >&2 'perch: wrote %s\\n'");
        add_word(run->command, settings.output);
    }
    return true;
}

static bool add_report(const NamedRun *run, WordRange arguments, GError **error)
{
    GString *command = run->command;
    if (run->script->export)
        return add_export(run, arguments, error);
    /* Some shell scripts give all their arguments to the script, so options go in another way. */
    text_add(command, "perf() { if [ \"$1\" = script ]; then shift; set -- script");
    add_words(command, run->options);
    text_add(command, " \"$@\"; fi; command perf \"$@\"; }; ");
    if (run->script->file) {
        text_add(command, "perf script -s");
        add_word(command, run->script->file);
        text_add(command, " --");
        add_words(command, arguments);
    } else {
        text_add(command, "set --");
        add_words(command, arguments);
        add_sourcing(command, run->script->report);
    }
    return true;
}

/* A script's required arguments come first. One whose name ends in "top" takes all the words. */
static bool add_both(const NamedRun *run, WordRange words, GError **error)
{
    const NamedScript *script = run->script;
    char **split = words.first;
    for (const char *at = script->arguments ?: ""; (at = strchr(at, '<')); at++)
        if (split++ == words.end)
            return fail_usage(run->invocation, error, "%s needs arguments: %s", script->name,
                              script->arguments);
    split = g_str_has_suffix(script->name, "top") ? words.end : split;
    text_add(run->command, "(" OUTLASTS_INTERRUPT);
    if (!add_record(run, words_from(split), true, error))
        return false;
    text_add(run->command, ") | (" OUTLASTS_INTERRUPT);
    if (!add_report(run, (WordRange){.first = words.first, .end = split}, error))
        return false;
    text_char(run->command, ')');
    return true;
}

/* As in perf, three letters will do. */
static bool is_verb(const char *word, const char *verb)
{
    return strlen(word) >= 3 && g_str_has_prefix(verb, word);
}

bool named_run_starts_at(const char *operand)
{
    g_autoptr(GPtrArray) scripts = named_scripts_find();
    return is_verb(operand, "record") || is_verb(operand, "report") ||
           named_script_find(scripts, operand);
}

static bool check_record_options(Invocation *invocation, GError **error)
{
    FOR_EACH_POINTER(char, name, invocation->given)
        if (!str_equal(name, "all-cpus"))
            return fail_usage(invocation, error,
                              "--%s is not for recording (record's options follow the name)", name);
    return true;
}

bool named_run(Invocation *invocation, char **operands, GError **error)
{
    const bool records = is_verb(*operands, "record"), reports = is_verb(*operands, "report");
    char **name = operands + (records || reports);
    if (!*name)
        return fail_usage(invocation, error, "give the name of a script, from 'perch script -l'");
    g_autoptr(GPtrArray) scripts = named_scripts_find();
    g_autoptr(GString) command = g_string_new(OUTLASTS_INTERRUPT);
    const NamedRun run = {.invocation = invocation,
                          .script = named_script_find(scripts, *name),
                          .options = {.first = invocation->words + 1, .end = operands},
                          .command = command};
    if (!run.script)
        return fail(error, ERROR_NOT_FOUND, NO_SUCH_SCRIPT, *name);
    const WordRange words = words_from(name + 1);
    const bool is_made =
        records   ? check_record_options(invocation, error) && add_record(&run, words, false, error)
        : reports ? add_report(&run, words, error)
                  : add_both(&run, words, error);
    return is_made &&
           perf_shell_run(command->str, run.script->exec_path, &invocation->status, error);
}
