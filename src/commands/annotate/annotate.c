#include "cli/shared_options/annotation_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "cli/shared_options/stdio_or_tui.h"
#include "commands/annotate/type_report.h"
#include "profile/loaded_profile.h"
#include "ui/tui/browser.h"

typedef struct {
    InputSettings input;
    AnnotationOptions annotation;
    CodeReport code;
    TypeReport types;
    ReportOptions report;
    Choice colour, browses;
    bool shows_samples, shows_periods, skips_missing;
} Settings;

static bool parse_type_name(void *target, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)target = text ?: "";
    return true;
}

#define TYPE_OPTIONS "data-type type-stat insn-stat"
#define TEXT_OPTIONS "stdio2 print-line stdio-color dump-raw-trace " TYPE_OPTIONS
#define CODE_OPTIONS "children print-line asm-raw code-with-type"
#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'s', "symbol", "NAME", "only this function, and those that it is inlined in", AT(code.name),
     option_text},
    {'d', "dsos", "LIST", "only functions in these binaries", AT(input.filter.dsos), option_text},
    {'C', "cpu", "LIST", "only samples from these CPUs, such as 0,2-3", AT(input.filter.cpus),
     option_text},
    {0, "comms", "LIST", "only samples of threads with these names", AT(input.filter.comms),
     option_text},
    {0, "time", "RANGES", "only samples at these times, as in report", AT(input.filter.time),
     option_text},
    {0, "percent-limit", "PERCENT", "leave out functions with a smaller share",
     AT(code.percent_limit), option_percent},
    {0, "data-type", "[TYPE]", "show data types' fields with their shares, in place of code",
     AT(types.name), parse_type_name},
    {0, "type-stat", NULL, "with the types, count the samples that have none, by cause",
     AT(types.shows_outcomes), option_flag},
    {0, "insn-stat", NULL, "with the types, count them by instruction", AT(types.shows_mnemonics),
     option_flag},
    {0, "skip-missing", NULL, "say nothing of functions whose code cannot be found",
     AT(skips_missing), option_flag},
    {0, "group", NULL, "show events side by side (default for a recorded group)", AT(report.group),
     option_choice},
    {0, "skip-empty", NULL, "leave out a group's events that have no samples",
     AT(report.skips_empty), option_choice},
    {.offset = AT(report), .include = hybrid_options},
    {0, "children", NULL,
     "also show the time in each call and line's callees (default in the browser)",
     AT(code.layout.style.children), option_choice},
    {'n', "show-nr-samples", NULL, "show sample counts, in place of shares", AT(shows_samples),
     option_flag},
    {0, "show-total-period", NULL, "show event counts, in place of shares", AT(shows_periods),
     option_flag},
    {.offset = AT(code.layout.style), .include = code_style_options},
    {'l', "print-line", NULL, "first list the hottest source lines", AT(code.layout.sums_lines),
     option_flag},
    {'P', "full-paths", NULL, "show files with their folders", AT(code.layout.style.full_paths),
     option_flag},
    {.offset = AT(annotation), .include = annotation_options},
    {.offset = AT(input), .include = file_options},
    {'D', "dump-raw-trace", NULL, "show every record, in hexadecimal and decoded", AT(input.dumps),
     option_flag},
    {.offset = AT(input), .include = search_options},
    {.offset = AT(input), .include = itrace_options},
    {.offset = AT(input), .include = demangle_options},
    {.include = modules_options},
    {.offset = AT(browses), .include = stdio_or_tui_options},
    {0, "stdio2", NULL, "print text as the browser shows it, with arrows for jumps",
     AT(code.layout.has_gutter), option_flag},
    {0, "stdio-color", "[WHEN]", "colour the shares: always, never or auto", AT(colour),
     option_colour},
    QUIET_OPTION("print no notes, and warn only of damage"),
    REFUSED(0, "gtk", NULL,
            "'perch report --gtk' opens the web page, which has each function's code"),
    OPTIONS_END,
};

static void print(Invocation *invocation, Settings *settings, const Histogram *histogram)
{
    g_auto(CodeOutcome) outcome =
        code_report_write(histogram, &settings->code, &invocation->terminal);
    terminal_close(&invocation->terminal);
    const bool has_failed = outcome.failures->len && !outcome.shown && !settings->skips_missing;
    if (has_failed || (!settings->skips_missing && !invocation->is_quiet))
        FOR_EACH_POINTER(char, failure, outcome.failures)
            terminal_say("%s%s", has_failed ? "" : "warning: ", failure);
    invocation->status = has_failed ? STATUS_FAILED : STATUS_OK;
}

static bool annotate(Invocation *invocation, Settings *settings, Session *session, GError **error)
{
    apply_no_group_to_hybrid_merge(invocation, &settings->report);
    const Choice children = settings->code.layout.style.children;
    if (children == CHOICE_YES && !query_can_show_children(session))
        return fail(error, ERROR_UNSUPPORTED,
                    "--children: this recording has no stacks (record with -g)");
    settings->code.with_children = children == CHOICE_YES || settings->browses == CHOICE_YES;
    const ReportOptions report = {
        .sort = "dso,symbol",
        .children = CHOICE_NO,
        .group = settings->report.group,
        .skips_empty = settings->report.skips_empty,
        .hybrid_merge = settings->report.hybrid_merge,
        .branches = CHOICE_NO,
        .graph.type = GRAPH_NONE,
        .percent_limit = settings->code.percent_limit,
        .extra_needs = {.needs = NEEDS_COMM,
                        .detail = settings->code.name ? DETAIL_INLINES : 0,
                        .stacks = settings->code.with_children}};
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &settings->input.filter, &report, error) ||
        !input_has_samples(session, loaded.histogram, error))
        return false;
    settings->code.layout.is_quiet = invocation->is_quiet;
    settings->code.layout.uses_colour = colour_is_wanted(settings->colour);
    if (settings->types.name)
        return type_report_write(loaded.histogram, &settings->types, &settings->code,
                                 &invocation->terminal, error);
    if (!code_report_check(loaded.histogram, &settings->code, error))
        return false;
    if (settings->browses == CHOICE_NO)
        print(invocation, settings, loaded.histogram);
    return settings->browses == CHOICE_NO ||
           browser_run(&(BrowserOptions){.query = &loaded.query,
                                         .profile = loaded.profile,
                                         .annotation = &settings->annotation,
                                         .code_style = settings->code.layout.style,
                                         .starts_in_code = true,
                                         .first_function = settings->code.name,
                                         .terminal = &invocation->terminal},
                       error);
}

/* Either kind of statistics implies --data-type. */
static bool check_type_options(Invocation *invocation, TypeReport *types, GError **error)
{
    if (!types->name && (types->shows_outcomes || types->shows_mnemonics))
        types->name = "";
    return invocation_excludes(invocation, "data-type", CODE_OPTIONS, error) &&
           invocation_excludes(invocation, "type-stat", CODE_OPTIONS, error) &&
           invocation_excludes(invocation, "insn-stat", CODE_OPTIONS, error);
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS, .code.annotation = &settings.annotation};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_limit_operands(invocation, settings.code.name ? 0 : 1, error) ||
        !invocation_excludes(invocation, "show-nr-samples", "show-total-period", error) ||
        !check_type_options(invocation, &settings.types, error) ||
        !stdio_or_tui_choose(invocation, &settings.browses, TEXT_OPTIONS, error))
        return false;
    settings.input.session.usual_itrace = PROFILE_ITRACE;
    settings.code.name = settings.code.name ?: *invocation->words;
    settings.shows_samples &= !invocation_has_any(invocation, "show-total-period");
    settings.code.layout.style.measure.unit = settings.shows_samples   ? UNIT_SAMPLES
                                              : settings.shows_periods ? UNIT_PERIOD
                                                                       : UNIT_PERCENT;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    const bool is_annotated = !input_show_preamble(invocation, &settings.input, session) ||
                              annotate(invocation, &settings, session, error);
    return input_finish(invocation, session) && is_annotated;
}

static const Example examples[] = {
    {"annotate", "every hot function"},
    {"annotate --stdio parse", "one function, as text"},
    {"annotate --stdio --children main", "which of its calls take the time"},
    {"annotate --data-type=node", "which fields of a structure take the time"},
    {0},
};

static const ConfigKey config_keys[] = {
    {.include = annotation_config_keys},
    {"annotate.demangle", .on = "--demangle", .off = "--no-demangle"},
    {"annotate.show_nr_samples", .on = "--show-nr-samples", .off = "--no-show-nr-samples"},
    {"annotate.show_total_period", .on = "--show-total-period", .off = "--no-show-total-period"},
    {"tui.annotate", .off = "--stdio"},
    {0},
};

const Command command_annotate = {
    .name = "annotate",
    .operands = "[FUNCTION]",
    .summary = "Show hot functions' source and instructions, with their shares",
    .options = options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
};
