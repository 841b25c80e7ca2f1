#include "commands/script/script_options.h"

#include "base/error.h"
#include "commands/script/named/named_run.h"

static bool parse_fields(void *target, const char *text, GError **error)
{
    return script_fields_parse(target, text, error);
}

static bool parse_script(void *target, const char *text, GError **error)
{
    ScriptSettings *settings = target;
    settings->lists_languages = str_equal(text, "lang");
    return settings->lists_languages || script_file_parse(&settings->script, text, error);
}

static bool parse_starter(void *target, const char *text, GError **error)
{
    return script_file_parse_starter(target, text, error);
}

static bool parse_unsorted_dump(void *target, G_GNUC_UNUSED const char *value,
                                G_GNUC_UNUSED GError **error)
{
    InputSettings *input = target;
    input->dumps = input->session.disables_order = true;
    return true;
}

static bool show_trace(ScriptSettings *settings, TraceView view, const char *fields, GError **error)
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

#define AT(member) offsetof(ScriptSettings, member)
#define SHOWS(type) AT(layout.shown_records[type]), option_flag

const Option script_options[] = {
    {'F', "fields", "LIST", "print these fields, or change the usual ones with +field and -field",
     AT(layout.fields), parse_fields, .complete = complete_sample_fields},
    {'G', "hide-call-graph", NULL, "print no stacks", AT(layout.hides_stacks), option_flag},
    {'s', "script", "FILE", "hand the samples to this Python or Perl script", 0, parse_script},
    {'g', "gen-script", "python|perl", "write perf-script.py or .pl, with a handler for each event",
     AT(starter), parse_starter},
    {'l', "list", NULL, "list the scripts that can be run by name", AT(lists_scripts), option_flag},
    {'a', "all-cpus", NULL, "with a script's name: record the whole system, even with a command"},
    {0, "dlfilter", "FILE", "let this shared object choose the samples", AT(selection.dlfilter),
     option_text},
    {0, "dlarg", "TEXT", "an argument for it; may be repeated", AT(selection.dlfilter_arguments),
     option_list},
    {0, "list-dlfilters", NULL, "list such objects; with -v, at length", AT(lists_filters),
     option_flag},
    {0, "reltime", NULL, "show times from the first line", AT(layout.times_from_start),
     option_flag},
    {0, "deltatime", NULL, "show times from the line before", AT(layout.times_from_previous),
     option_flag},
    {'L', "Latency", NULL,
     "use ftrace's latency format, with the state of interrupts and preemption", AT(layout.styles),
     option_flag, .mask = SHOW_LATENCY},
    {0, "show-kernel-path", NULL, "name the kernel by its image, if there is one",
     AT(layout.styles), option_flag, .mask = SHOW_KERNEL_PATH},
    {0, "stop-bt", "LIST", "end each stack at the first of these functions", AT(layout.last_frames),
     option_text},
    {0, "merge-callchains", NULL,
     "join deferred user stacks to their samples (default; or --no-merge-callchains)",
     AT(layout.merges_chains), option_choice},
    {0, "max-blocks", "N", "for -F brstackinsn: only the last N blocks", AT(layout.most_blocks),
     option_count},
    {0, "per-event-dump", NULL, "write each event's samples to INPUT.EVENT.dump",
     AT(layout.splits_events), option_flag},
    {.include = clobber_options},
    {'d', "debug-mode", NULL, "only count the samples that are out of order or lost",
     AT(checks_order), option_flag},
    {0, "addr-range", "N", "an address in --symbols stands for N bytes",
     AT(selection.address_range), option_count},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = analysis_options},
    {0, "dump-unsorted-raw-trace", NULL, "as -D, in the file's order", AT(input),
     parse_unsorted_dump},
    {.offset = AT(input.session.naming.guests), .include = guest_naming_options},
    {0, "insn-trace", "[raw|disasm]", "print each instruction of a trace", 0, parse_insn_trace},
    {0, "call-trace", NULL, "print its calls, indented by their depth", 0, parse_call_trace},
    {0, "call-ret-trace", NULL, "print its calls and returns", 0, parse_call_ret_trace},
    {0, "graph-function", "LIST", "of a trace, only these functions and what they call",
     AT(selection.graph_functions), option_text},
    {0, "xed", NULL, "disassemble the instructions, which objdump does", AT(layout.disassembles),
     option_flag},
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
    "show-lost-events show-round-events show-bpf-events show-text-poke-events "               \
    "reltime deltatime Latency show-kernel-path stop-bt merge-callchains max-blocks "         \
    "per-event-dump xed " TRACE_VIEWS

static bool take_operand(Invocation *invocation, ScriptSettings *settings, GError **error)
{
    const char *word = *invocation->words;
    if (!word || settings->script.path)
        return true;
    if (!script_language_of_path(word))
        return fail_usage(invocation, error,
                          g_file_test(word, G_FILE_TEST_EXISTS)
                              ? "'%s' is not a .py or .pl script (name a recording with -i)"
                              : NO_SUCH_SCRIPT,
                          word);
    g_ptr_array_add(invocation->given, "script");
    return parse_script(settings, *invocation->words++, error);
}

static bool check_combinations(Invocation *invocation, const ScriptSettings *settings,
                               GError **error)
{
    if (settings->selection.dlfilter_arguments->len && !settings->selection.dlfilter)
        return fail_usage(invocation, error, "--dlarg needs --dlfilter");
    if (settings->layout.most_blocks &&
        !(script_fields_asked(&settings->layout.fields) & BLOCK_FIELDS))
        return fail_usage(invocation, error, "--max-blocks needs -F +brstackinsn");
    return invocation_excludes(invocation, "script", "gen-script " TEXT_OPTIONS, error) &&
           invocation_excludes(invocation, "no-itrace", TRACE_VIEWS, error) &&
           invocation_excludes(invocation, "reltime", "deltatime", error) &&
           invocation_allows_only(invocation, "debug-mode",
                                  "input force header itrace no-itrace disable-order", error) &&
           invocation_allows_only(invocation, "dump-unsorted-raw-trace", RAW_VIEW_OPTIONS, error) &&
           invocation_allows_only(invocation, "gen-script", "input force clobber", error);
}

bool script_options_complete(Invocation *invocation, ScriptSettings *settings, GError **error)
{
    InputSettings *input = &settings->input;
    ScriptLayout *layout = &settings->layout;
    if (!take_operand(invocation, settings, error) ||
        !check_combinations(invocation, settings, error))
        return false;
    /* A script or a dlfilter writes to the terminal by itself. */
    const bool shares_terminal = settings->script.path || settings->selection.dlfilter;
    input->is_live |= shares_terminal;
    invocation->terminal.avoids_pager |= shares_terminal;
    layout->inlines = input->inlines;
    layout->nanoseconds = input->nanoseconds;
    layout->full_source_path = input->full_source_path;
    layout->shown_records[RECORD_CALLCHAIN_DEFERRED] = layout->merges_chains == CHOICE_NO;
    show_related_records(layout->shown_records);
    return true;
}
