#include "analysis/study.h"
#include "cmd/export.h"
#include "cmd/input.h"
#include "output/formats.h"
#include "output/samples_json.h"
#include "output/warnings.h"

enum { TO_JSON, TO_FOLDED, TO_SVG, TO_PPROF, TO_FIREFOX, TO_TRACE, FORMAT_COUNT };

typedef struct {
    InputSettings input;
    const char *paths[FORMAT_COUNT];
    const char *event;
    Choice counts_samples, wall;
} Settings;

typedef struct {
    const char *option;
    FormatWriter *write;
    const char *refused; /* options */
    Extras extras;
    bool has_many_events;
} Format;

#define THREAD_NEEDS (NEEDS_COMM | NEEDS_PID | NEEDS_TID)

static const Format formats[] = {
    [TO_JSON] = {"to-json", NULL, "event weight wall inline"},
    [TO_FOLDED] = {"to-folded", folded_write, ""},
    [TO_SVG] = {"to-svg", flame_svg_write, "weight"},
    [TO_PPROF] = {"to-pprof", pprof_write, "weight", {THREAD_NEEDS, DETAIL_LINES}, true},
    [TO_FIREFOX] = {"to-firefox", firefox_write, "", {THREAD_NEEDS, .hits = true}},
    [TO_TRACE] =
        {"to-trace", chrome_trace_write, "weight", {THREAD_NEEDS | NEEDS_RAW, .hits = true}, true},
};

static bool parse_weight(void *counts_samples, const char *text, GError **error)
{
    *(Choice *)counts_samples = str_equal(text, "samples") ? CHOICE_YES : CHOICE_NO;
    return str_equal(text, "samples") || str_equal(text, "period") ||
           fail(error, "'%s' is neither samples nor period", text);
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {0, "to-json", "FILE", "every sample, as perf writes it; a FILE of - is standard output",
     AT(paths[TO_JSON]), option_text},
    {0, "to-folded", "FILE", "a line for each stack, for flame graph tools and speedscope",
     AT(paths[TO_FOLDED]), option_text},
    {0, "to-svg", "FILE", "a flame graph", AT(paths[TO_SVG]), option_text},
    {0, "to-pprof", "FILE", "for pprof", AT(paths[TO_PPROF]), option_text},
    {0, "to-firefox", "FILE", "for the Firefox Profiler", AT(paths[TO_FIREFOX]), option_text},
    {0, "to-trace", "FILE", "for Perfetto and Chrome", AT(paths[TO_TRACE]), option_text},
    {'e', "event", "NAME", "only this event (default: the first, or all if the format allows)",
     AT(event), option_text},
    {0, "wall", NULL, "running and waiting together, from record --off-cpu", AT(wall),
     option_choice},
    {0, "weight", "UNIT", "samples or period (default: samples, if all have one period)",
     AT(counts_samples), parse_weight},
    {.offset = AT(input), .include = file_options},
    {.offset = AT(input), .include = filter_options},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = naming_options},
    {.offset = AT(input), .include = search_options},
    {'q', "quiet", NULL, "warn only of damage", AT(input.is_quiet), option_flag},
    OPTIONS_END,
};

static const Table *choose_table(const Histogram *histogram, const char *wanted, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const Table *alike = NULL;
    FOR_EACH_POINTER(Table, table, histogram->tables) {
        const char *name = table_name(histogram, table);
        if (!wanted || str_equal(name, wanted))
            return table;
        if (!alike && g_str_has_prefix(name, wanted) && strchr(":/", name[strlen(wanted)]))
            alike = table;
        g_string_append_printf(names, names->len ? ", %s" : "%s", name);
    }
    return alike
               ?: fail_null(error, "--event: '%s' has no samples here, but these have: %s", wanted,
                            names->str);
}

static bool convert_profile(const Settings *settings, const Format *format, Session *session,
                            Terminal *terminal, GError **error)
{
    const bool is_timeline = format->extras.hits;
    if (is_timeline && !(header_sample_type(session->header) & PERF_SAMPLE_TIME))
        return fail(error, "--%s: the samples of this recording have no times", format->option);
    const ReportOptions report = study_options_for_stacks((ReportOptions){
        .inlines = settings->input.inlines,
        .wall = choice_or(settings->wall, format == &formats[TO_TRACE] && !settings->event &&
                                              query_can_show_wall(session->header)),
        .extras = format->extras});
    g_auto(Study) study;
    if (!study_run(&study, session, &settings->input.filter, &report, error) ||
        !input_has_samples(session, study.histogram, error))
        return false;
    const Table *table = choose_table(study.histogram, settings->event, error);
    if (!table)
        return false;
    if (!settings->event && !format->has_many_events && study.histogram->tables->len > 1 &&
        !settings->input.is_quiet)
        terminal_say("note: this is %s alone (--event chooses another)",
                     table_name(study.histogram, table));
    format->write(&(Conversion){study.histogram, table,
                                choice_or(settings->counts_samples, table_is_uniform(table)),
                                !settings->event, terminal});
    if (!settings->input.is_quiet)
        warnings_tell_of_flaws(table);
    return true;
}

static bool convert_samples(const Settings *settings, Session *session, Terminal *terminal,
                            GError **error)
{
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    samples_json_write(session, &filter, terminal);
    return true;
}

static const Format *choose_format(Invocation *invocation, const Settings *settings, GError **error)
{
    const Format *chosen = NULL;
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (settings->paths[i] && chosen)
            return fail_null(error, "--%s and --%s cannot be used together", chosen->option,
                             formats[i].option);
        chosen = settings->paths[i] ? &formats[i] : chosen;
    }
    if (!chosen)
        return fail_null(error, "give a format, such as --to-folded FILE");
    return invocation_excludes(invocation, chosen->option, chosen->refused, error) &&
                   invocation_excludes(invocation, "wall", "event", error)
               ? chosen
               : NULL;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (g_strcmp0(*invocation->words, "convert") != 0 || invocation->words[1])
        return fail(error, "the only subcommand is 'convert', and it takes only options") ||
               invocation_is_wrong(invocation);
    const Format *format = choose_format(invocation, &settings, error);
    if (!format)
        return invocation_is_wrong(invocation);
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    g_auto(Export) export = {0};
    return session &&
           export_open(&export, invocation, settings.paths[format - formats],
                       format == &formats[TO_PPROF], error) &&
           (format->write ? convert_profile(&settings, format, session, export.terminal, error)
                          : convert_samples(&settings, session, export.terminal, error)) &&
           export_finish(&export, error) && input_finish(invocation, &settings.input, session);
}

const Command command_data = {
    .name = "data",
    .operands = "convert",
    .summary = "Convert a recording for other tools",
    .options = options,
    .run = run,
};
