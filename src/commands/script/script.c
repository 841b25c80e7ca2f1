#include "commands/script/script.h"

#include "base/file/file.h"
#include "commands/script/python.h"
#include "commands/script/script_messages.h"
#include "commands/script/script_text.h"

#include <stdio.h>

typedef struct {
    InputSettings input;
    ScriptLayout layout;
    const char *script;
    bool writes_starter;
} Settings;

static bool parse_fields(void *target, const char *text, GError **error)
{
    return script_fields_parse(target, text, error);
}

static bool is_python(const char *language)
{
    return g_ascii_strcasecmp(language, "python") == 0 || g_ascii_strcasecmp(language, "py") == 0;
}

static bool parse_script(void *target, const char *text, GError **error)
{
    const char *colon = strchr(text, ':');
    g_autofree char *language = g_strndup(text, strcspn(text, ":"));
    if (g_str_has_suffix(text, ".pl") || str_equal(text, "lang"))
        return fail(error, ERROR_UNSUPPORTED, "the only language is Python");
    return option_existing_path(target, colon && is_python(language) ? colon + 1 : text, error);
}

static bool parse_language(void *target, const char *text, GError **error)
{
    return (*(bool *)target = is_python(text)) ||
           fail(error, ERROR_UNSUPPORTED, "the only language is python");
}

#define AT(member) offsetof(Settings, member)
#define SHOWS(type) AT(layout.shown_records[type]), option_flag

const Option script_options[] = {
    {'F', "fields", "LIST", "print these fields, or change the usual ones with +field and -field",
     AT(layout.fields), parse_fields, .complete = complete_sample_fields},
    {'G', "hide-call-graph", NULL, "print no stacks", AT(layout.hides_stacks), option_flag},
    {'s', "script", "FILE", "hand the samples to this Python script", AT(script), parse_script},
    {'g', "gen-script", "python", "write perf-script.py, with a handler for each event",
     AT(writes_starter), parse_language},
    {.include = clobber_options},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = analysis_options},
    {0, "show-task-events", NULL, "also print fork, comm and exit records",
     SHOWS(PERF_RECORD_COMM)},
    {0, "show-mmap-events", NULL, "also print mmap records", SHOWS(PERF_RECORD_MMAP)},
    {0, "show-switch-events", NULL, "also print context switches", SHOWS(PERF_RECORD_SWITCH)},
    {0, "show-namespace-events", NULL, "also print namespace records",
     SHOWS(PERF_RECORD_NAMESPACES)},
    {0, "show-cgroup-events", NULL, "also print cgroup records", SHOWS(PERF_RECORD_CGROUP)},
    {0, "show-lost-events", NULL, "also print where records were lost", SHOWS(PERF_RECORD_LOST)},
    {0, "show-round-events", NULL, "also print the ends of rounds", SHOWS(RECORD_FINISHED_ROUND)},
    {0, "show-bpf-events", NULL, "also print BPF programs and their symbols",
     SHOWS(PERF_RECORD_BPF_EVENT)},
    {0, "show-text-poke-events", NULL, "also print changes to the kernel's code",
     SHOWS(PERF_RECORD_TEXT_POKE)},
    OPTIONS_END,
};

/* Each option sets one type of record, and also shows the related types. */
static void show_related_records(bool *shown)
{
    shown[PERF_RECORD_FORK] = shown[PERF_RECORD_EXIT] = shown[PERF_RECORD_COMM];
    shown[PERF_RECORD_MMAP2] = shown[PERF_RECORD_MMAP];
    shown[PERF_RECORD_SWITCH_CPU_WIDE] = shown[PERF_RECORD_SWITCH];
    shown[PERF_RECORD_KSYMBOL] = shown[PERF_RECORD_BPF_EVENT] || shown[PERF_RECORD_TEXT_POKE];
}

#define STARTER_PATH "perf-script.py"

/* The options that shape perch's own text, which a script replaces. */
#define TEXT_OPTIONS                                                                          \
    "fields hide-call-graph full-source-path ns header-only dump-raw-trace show-task-events " \
    "show-mmap-events show-switch-events show-namespace-events show-cgroup-events "           \
    "show-lost-events show-round-events show-bpf-events show-text-poke-events"

static bool check_operands(Invocation *invocation, Settings *settings, GError **error)
{
    const char *word = *invocation->words;
    if (word && !settings->script && g_str_has_suffix(word, ".py")) {
        g_ptr_array_add(invocation->given, "script");
        if (!parse_script(&settings->script, *invocation->words++, error))
            return false;
    } else if (word && !settings->script) {
        return fail_usage(
            invocation, error,
            "unexpected argument '%s' (perch has no scripts of its own: name a file with -s)",
            word);
    }
    return invocation_excludes(invocation, "script", "gen-script " TEXT_OPTIONS, error) &&
           invocation_allows_only(invocation, "gen-script", "input force clobber", error);
}

static bool run_python(Invocation *invocation, const Settings *settings, Session *session,
                       const Filter *filter, GError **error)
{
    /* The user edits the generated script, so a new one never replaces it. */
    static const OutputKind starter_kind = {.is_public = true};
    g_auto(OutputFile) starter = {.fd = -1};
    if (!settings->script && !output_file_open(&starter, STARTER_PATH, &starter_kind,
                                               invocation_output_flags(invocation), error))
        return false;
    Python python;
    if (!python_start(&python, settings->script, invocation->words,
                      file_is_pipe(reader_descriptor(session->reader)), starter.fd, error))
        return false;
    const Choice inlines = !invocation_has_any(invocation, "inline") ? CHOICE_UNSET
                           : settings->input.inlines                 ? CHOICE_YES
                                                                     : CHOICE_NO;
    script_messages_open(session, &python.pipe);
    if (settings->script)
        script_messages_write(session, filter, inlines, &python.pipe);
    invocation->status = python_finish(&python);
    if (settings->script || invocation->status)
        return true;
    if (!invocation_publish(invocation, &starter, error))
        return false;
    fputs("generated Python script: " STARTER_PATH "\n", stderr);
    return true;
}

bool script_run(Invocation *invocation, const InputSettings *given, GError **error)
{
    Settings settings = {.input = *given};
    InputSettings *input = &settings.input;
    ScriptLayout *layout = &settings.layout;
    if (!invocation_parse(invocation, &settings, error) ||
        !check_operands(invocation, &settings, error))
        return false;
    /* The script has the terminal. */
    input->is_live |= settings.script != NULL;
    invocation->terminal.avoids_pager |= settings.script != NULL;
    layout->inlines = input->inlines;
    layout->nanoseconds = input->nanoseconds;
    layout->full_source_path = input->full_source_path;
    show_related_records(layout->shown_records);

    g_autoptr(Session) session = input_open(invocation, input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &input->filter, session->header, error) ||
        !script_fields_check(&layout->fields, session->header->events, error))
        return false;
    const bool shows_samples = input_show_preamble(invocation, input, session);
    if (shows_samples && !settings.script && !settings.writes_starter)
        script_text_write(session, layout, &filter, &invocation->terminal);
    else if (shows_samples && !run_python(invocation, &settings, session, &filter, error))
        return false;
    return input_finish(invocation, input, session);
}

static bool run(Invocation *invocation, GError **error)
{
    return script_run(invocation, &(InputSettings)INPUT_DEFAULTS, error);
}

static const Example examples[] = {
    {"script", "each sample, with its stack"},
    {"script -F comm,time,ip,sym", "only these fields"},
    {"script -g python", "write a Python script to start from"},
    {"script -s perf-script.py", "run one"},
    {0},
};

const Command command_script = {
    .name = "script",
    .operands = "[-- SCRIPT-ARGUMENT...]",
    .summary = "Print every sample of a recording, in time order, or run a script on them",
    .options = script_options,
    .run = run,
    .examples = examples,
};
