#include "commands/script/script.h"

#include "commands/script/languages/script_runner.h"
#include "commands/script/named/named_run.h"
#include "commands/script/named/named_script.h"
#include "commands/script/order_check.h"
#include "commands/script/text/script_text.h"
#include "commands/stat/stored/counts_listing.h"
#include "perfdata/auxtrace/synthesized.h"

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

static bool write_list(Invocation *invocation, const ScriptSettings *settings)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GPtrArray) scripts = settings->lists_scripts ? named_scripts_find() : NULL;
    if (scripts)
        named_scripts_write(scripts, list);
    if (settings->lists_filters)
        dlfilters_write(invocation->verbosity, list);
    if (settings->lists_languages)
        script_languages_write(list);
    invocation->terminal.avoids_pager = true;
    return terminal_write(&invocation->terminal, list);
}

static bool show_samples(Invocation *invocation, ScriptSettings *settings, Session **session,
                         const ScriptSelection *selection, GError **error)
{
    if ((*session)->header->features[FEATURE_STAT])
        return counts_listing_write(invocation, (*session)->reader, error);
    if (settings->script.path)
        return script_file_run(invocation, &settings->script, &settings->input, session, selection,
                               error);
    if (settings->starter.path)
        return script_file_generate(invocation, &settings->starter, *session, error);
    if (!settings->checks_order)
        return script_text_write(invocation, *session, &settings->layout, selection, error);
    order_check_write(*session, &invocation->terminal);
    return true;
}

static bool show_recording(Invocation *invocation, ScriptSettings *settings, GError **error)
{
    InputSettings *input = &settings->input;
    const char *given_letters = input->session.itrace, *implied = settings->trace.letters;
    if (given_letters && implied) {
        g_autofree char *letters = g_strconcat(implied, ",", given_letters, NULL);
        input->session.itrace = g_intern_string(letters);
    }
    input->session.usual_itrace = implied ?: "cxwpe";

    g_autoptr(Session) session = input_open(invocation, input, error);
    g_auto(ScriptSelection) selection = {0};
    if (!session || !check_trace_view(&settings->trace, session, error) ||
        !script_fields_check(&settings->layout.fields, session->header->events, error) ||
        !script_selection_init(&selection, &input->filter, &settings->selection, session, error))
        return false;
    return (!input_show_preamble(invocation, input, session) ||
            show_samples(invocation, settings, &session, &selection, error)) &&
           (!selection.dlfilter || dlfilter_stop(selection.dlfilter, error)) &&
           input_finish(invocation, session);
}

bool script_run(Invocation *invocation, const InputSettings *given, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    ScriptSettings settings = {.input = *given, .selection.dlfilter_arguments = arguments};
    if (!invocation_parse(invocation, &settings, error) ||
        !script_options_complete(invocation, &settings, error))
        return false;
    return settings.lists_languages || settings.lists_scripts || settings.lists_filters
               ? write_list(invocation, &settings)
               : show_recording(invocation, &settings, error);
}

/* The operands, if they name a script; else NULL. The words after a name are not script's options,
 * so this looks ahead, and leaves mistakes to the real parse. */
static char **find_named_script(Invocation *invocation)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    ScriptSettings settings = {.selection.dlfilter_arguments = arguments};
    Invocation general = {0};
    const OptionTargets targets = {.settings = &settings, .invocation = &general, .given = given};
    char **words = invocation->words;
    if (options_parse(ALL_OPTIONS_OF(invocation->command), &targets, true, &words, NULL) !=
            OPTIONS_PARSED ||
        !*words || settings.script.path || !named_run_starts_at(*words))
        return NULL;
    g_ptr_array_extend(invocation->given, given, NULL, NULL);
    invocation->is_quiet = general.is_quiet;
    return words;
}

static bool run(Invocation *invocation, GError **error)
{
    char **named = find_named_script(invocation);
    return named ? named_run(invocation, named, error)
                 : script_run(invocation, &(InputSettings)INPUT_DEFAULTS, error);
}

static const Example examples[] = {
    {"script", "each sample, with its stack"},
    {"script -F comm,time,ip,sym", "only these fields"},
    {"script --reltime", "with times from the first sample"},
    {"script --call-trace", "every call in an Intel PT or CoreSight trace"},
    {"script -g python", "write a Python script to start from"},
    {"script -s perf-script.py", "run one"},
    {"script -g perl", "write one in Perl"},
    {"script -l", "list an installed perf's scripts, for 'script record|report NAME'"},
    {"script flamegraph ./program", "record, and write flamegraph.html"},
    {0},
};

const Command command_script = {
    .name = "script",
    .operands = "[[record|report] NAME] [ARGUMENT...]",
    .summary = "Print every sample of a recording, in time order, or run a script on them",
    .options = script_options,
    .run = run,
    .examples = examples,
};
