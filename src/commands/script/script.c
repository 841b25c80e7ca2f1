#include "commands/script/script.h"

#include "base/file/file.h"
#include "commands/script/interpreter.h"
#include "commands/script/script_messages.h"
#include "commands/script/script_text.h"
#include "perfdata/auxtrace/synthesized.h"

#include <stdio.h>

/* An option that shows a trace. */
typedef struct {
    const char *option;
    const char *letters; /* what it needs of --itrace */
    bool is_of_calls;
} TraceView;

typedef struct {
    InputSettings input;
    ScriptLayout layout;
    ScriptFile script, starter;
    bool lists_languages;
    TraceView trace;
} Settings;

static bool parse_fields(void *target, const char *text, GError **error)
{
    return script_fields_parse(target, text, error);
}

static bool parse_script(void *target, const char *text, GError **error)
{
    Settings *settings = target;
    settings->lists_languages = str_equal(text, "lang");
    return settings->lists_languages || script_file_parse(&settings->script, text, error);
}

static bool parse_starter(void *target, const char *text, GError **error)
{
    return script_file_parse_starter(target, text, error);
}

static bool show_trace(Settings *settings, TraceView view, const char *fields, GError **error)
{
    settings->trace = view;
    settings->input.nanoseconds = true;
    return script_fields_parse(&settings->layout.fields, fields, error);
}

static bool parse_insn_trace(void *settings, const char *form, GError **error)
{
    const bool disassembles = g_strcmp0(form, "disasm") == 0;
    if (form && !disassembles && !str_equal(form, "raw"))
        return fail(error, ERROR_INVALID, "'%s' is neither raw nor disasm", form);
    return show_trace(settings, (TraceView){.option = "insn-trace", .letters = "i0e"},
                      disassembles ? "+disasm,-event,-period" : "+insn,-event,-period", error);
}

#define CALL_FIELDS "+callindent,-ip,-addr,-event,-period"

static bool parse_call_trace(void *settings, G_GNUC_UNUSED const char *value, GError **error)
{
    const TraceView view = {.option = "call-trace", .letters = "cewp", .is_of_calls = true};
    return show_trace(settings, view, CALL_FIELDS, error);
}

static bool parse_call_ret_trace(void *settings, G_GNUC_UNUSED const char *value, GError **error)
{
    const TraceView view = {.option = "call-ret-trace", .letters = "crewp", .is_of_calls = true};
    return show_trace(settings, view, CALL_FIELDS ",+flags", error);
}

#define AT(member) offsetof(Settings, member)
#define SHOWS(type) AT(layout.shown_records[type]), option_flag

const Option script_options[] = {
    {'F', "fields", "LIST", "print these fields, or change the usual ones with +field and -field",
     AT(layout.fields), parse_fields, .complete = complete_sample_fields},
    {'G', "hide-call-graph", NULL, "print no stacks", AT(layout.hides_stacks), option_flag},
    {'s', "script", "FILE", "hand the samples to this Python or Perl script", 0, parse_script},
    {'g', "gen-script", "python|perl", "write perf-script.py or .pl, with a handler for each event",
     AT(starter), parse_starter},
    {.include = clobber_options},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = analysis_options},
    {.offset = AT(input.session.naming.guests), .include = guest_naming_options},
    {0, "insn-trace", "[raw|disasm]", "print each instruction of a trace", 0, parse_insn_trace},
    {0, "call-trace", NULL, "print its calls, indented by their depth", 0, parse_call_trace},
    {0, "call-ret-trace", NULL, "print its calls and returns", 0, parse_call_ret_trace},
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

#define TRACE_VIEWS "insn-trace call-trace call-ret-trace"
/* The options that shape perch's own text, which a script replaces. */
#define TEXT_OPTIONS                                                                          \
    "fields hide-call-graph full-source-path ns header-only dump-raw-trace show-task-events " \
    "show-mmap-events show-switch-events show-namespace-events show-cgroup-events "           \
    "show-lost-events show-round-events show-bpf-events show-text-poke-events " TRACE_VIEWS

static bool check_operands(Invocation *invocation, Settings *settings, GError **error)
{
    const char *word = *invocation->words;
    if (word && !settings->script.path && script_language_of_path(word)) {
        g_ptr_array_add(invocation->given, "script");
        if (!parse_script(settings, *invocation->words++, error))
            return false;
    } else if (word && !settings->script.path) {
        return fail_usage(
            invocation, error,
            "unexpected argument '%s' (perch has no scripts of its own: name a file with -s)",
            word);
    }
    return invocation_excludes(invocation, "script", "gen-script " TEXT_OPTIONS, error) &&
           invocation_excludes(invocation, "no-itrace", TRACE_VIEWS, error) &&
           invocation_allows_only(invocation, "gen-script", "input force clobber", error);
}

/* The samples that inject has made of a trace will do as well as the trace. */
static bool check_trace_view(const TraceView *view, const Session *session, GError **error)
{
    if (!view->option)
        return true;
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Attr *attr = &event->attr;
        if (view->is_of_calls
                ? attr_has_flow_detail(attr) && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS
                : attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
            return true;
    }
    return session_fail_without_trace(session, view->option, error);
}

static bool run_interpreter(Invocation *invocation, const Settings *settings, Session *session,
                            const Filter *filter, GError **error)
{
    const char *script = settings->script.path;
    const ScriptLanguage *language =
        script ? settings->script.language : settings->starter.language;
    /* The user edits the generated script, so a new one never replaces it. */
    static const OutputKind starter_kind = {.is_public = true};
    g_auto(OutputFile) starter = {.fd = -1};
    if (!script && !output_file_open(&starter, settings->starter.path, &starter_kind,
                                     invocation_output_flags(invocation), error))
        return false;
    ScriptInterpreter interpreter;
    if (!interpreter_start(&interpreter, language, script, invocation->words,
                           file_is_pipe(reader_descriptor(session->reader)), starter.fd, error))
        return false;
    const Choice inlines = !invocation_has_any(invocation, "inline") ? CHOICE_UNSET
                           : settings->input.inlines                 ? CHOICE_YES
                                                                     : CHOICE_NO;
    script_messages_open(session, language->encoding, &interpreter.pipe);
    if (script)
        script_messages_write(session, filter, inlines, language->encoding, &interpreter.pipe);
    invocation->status = interpreter_finish(&interpreter);
    if (script || invocation->status)
        return true;
    if (!invocation_publish(invocation, &starter, error))
        return false;
    fprintf(stderr, "generated %s script: %s\n", language->name, settings->starter.path);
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
    if (settings.lists_languages) {
        g_autoptr(GString) list = g_string_new(NULL);
        script_languages_write(list);
        invocation->terminal.avoids_pager = true;
        return terminal_write(&invocation->terminal, list);
    }
    /* The script has the terminal. */
    input->is_live |= settings.script.path != NULL;
    invocation->terminal.avoids_pager |= settings.script.path != NULL;
    layout->inlines = input->inlines;
    layout->nanoseconds = input->nanoseconds;
    layout->full_source_path = input->full_source_path;
    show_related_records(layout->shown_records);
    const char *given_letters = input->session.itrace, *implied = settings.trace.letters;
    g_autofree char *letters =
        given_letters && implied ? g_strconcat(implied, ",", given_letters, NULL) : NULL;
    input->session.itrace = letters ?: given_letters;
    input->session.usual_itrace = implied ?: "cxwpe";

    g_autoptr(Session) session = input_open(invocation, input, error);
    g_auto(Filter) filter = {0};
    if (!session || !check_trace_view(&settings.trace, session, error) ||
        !filter_init(&filter, &input->filter, session->header, error) ||
        !script_fields_check(&layout->fields, session->header->events, error))
        return false;
    const bool shows_samples = input_show_preamble(invocation, input, session);
    if (shows_samples && !settings.script.path && !settings.starter.path)
        script_text_write(session, layout, &filter, &invocation->terminal);
    else if (shows_samples && !run_interpreter(invocation, &settings, session, &filter, error))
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
    {"script --call-trace", "every call in an Intel PT or CoreSight trace"},
    {"script -g python", "write a Python script to start from"},
    {"script -s perf-script.py", "run one"},
    {"script -g perl", "write one in Perl"},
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
