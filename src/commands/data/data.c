#include "base/quantity.h"
#include "cli/result_file.h"
#include "cli/shared_options/input.h"
#include "cli/shared_options/table_options.h"
#include "profile/loaded_profile.h"
#include "ui/export/formats.h"
#include "ui/export/samples_json.h"
#include "ui/warnings.h"

#include <unistd.h>

enum { TO_JSON, TO_FOLDED, TO_SVG, TO_PPROF, TO_FIREFOX, TO_TRACE, FORMAT_COUNT };

typedef struct {
    InputSettings input;
    const char *paths[FORMAT_COUNT];
    ReportOptions report;
    Choice counts_samples, wall;
    u64 shortest_slice;
} Settings;

typedef struct {
    const char *option;
    const OutputKind *kind;
    FormatWriter *write;
    const char *refused; /* options */
    Extras extras;
    Room room;
} Format;

#define THREAD_NEEDS (NEEDS_COMM | NEEDS_PID | NEEDS_TID)

static const Format formats[] = {
    [TO_JSON] = {"to-json", &kind_samples_json, NULL,
                 "event hybrid-merge weight wall inline min-slice"},
    [TO_FOLDED] = {"to-folded", &kind_folded, folded_write, "min-slice"},
    [TO_SVG] = {"to-svg", &kind_flame_svg, flame_svg_write, "weight min-slice"},
    [TO_PPROF] = {"to-pprof",
                  &kind_pprof,
                  pprof_write,
                  "weight min-slice",
                  {THREAD_NEEDS, DETAIL_LINES},
                  ALL_EVENTS},
    [TO_FIREFOX] =
        {"to-firefox", &kind_firefox, firefox_write, "min-slice", {THREAD_NEEDS, .hits = true}},
    [TO_TRACE] = {"to-trace",
                  &kind_chrome_trace,
                  chrome_trace_write,
                  "weight",
                  {THREAD_NEEDS | NEEDS_RAW, .hits = true},
                  ONE_WITH_LENGTHS},
};

static bool parse_weight(void *counts_samples, const char *text, GError **error)
{
    *(Choice *)counts_samples = str_equal(text, "samples") ? CHOICE_YES : CHOICE_NO;
    return str_equal(text, "samples") || str_equal(text, "period") ||
           fail(error, ERROR_INVALID, "'%s' is neither samples nor period", text);
}

static bool parse_shortest(void *ns, const char *text, GError **error)
{
    *(u64 *)ns = 0;
    return str_equal(text, "0") || duration_parse(text, ns, error);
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
    {.offset = AT(input), .include = shared_file_options},
    {'e', "event", "NAME", "only this event (default: the first, or all if the format allows)",
     AT(report.event), option_text},
    {.offset = AT(report), .include = hybrid_options},
    {0, "wall", NULL, "running and waiting together, from record --off-cpu", AT(wall),
     option_choice},
    {0, "weight", "UNIT",
     "samples or period (default for folded stacks: samples of a CPU clock, or else period)",
     AT(counts_samples), parse_weight},
    {0, "min-slice", "TIME",
     "leave shorter calls out of a trace (default: so that viewers open it)", AT(shortest_slice),
     parse_shortest},
    {.offset = AT(input), .include = file_options},
    {.offset = AT(input), .include = filter_options},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = naming_options},
    {.offset = AT(input), .include = search_options},
    {'q', "quiet", NULL, "warn only of damage", AT(input.is_quiet), option_flag},
    OPTIONS_END,
};

static bool convert_profile(const Settings *settings, const Format *format, Session *session,
                            Terminal *terminal, GError **error)
{
    const bool is_timeline = format->extras.hits;
    if (is_timeline && !(header_sample_type(session->header) & PERF_SAMPLE_TIME))
        return fail(error, ERROR_INVALID, "--%s: the samples of this recording have no times",
                    format->option);
    ReportOptions report = loaded_profile_options_for_stacks((ReportOptions){
        .event = settings->report.event,
        .hybrid_merge = settings->report.hybrid_merge,
        .inlines = settings->input.inlines,
        .wall = choice_or(settings->wall, format == &formats[TO_TRACE] && !settings->report.event &&
                                              query_can_show_wall(session->header)),
        .extras = format->extras});
    report.extras.stays = format == &formats[TO_TRACE] && !settings->report.event;
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &settings->input.filter, &report, error) ||
        !input_has_samples(session, loaded.histogram, error))
        return false;
    g_autoptr(GPtrArray) tables =
        conversion_choose_tables(loaded.histogram, settings->report.event, format->room, error);
    if (!tables)
        return false;
    const Table *table = tables->pdata[0];
    Teller *tell = settings->input.is_quiet ? tell_nobody : terminal_say;
    if (!settings->report.event && settings->wall != CHOICE_YES)
        conversion_tell_of_left_out(loaded.histogram, tables, tell);
    format->write(&(Conversion){loaded.histogram, tables, table,
                                choice_or(settings->counts_samples, table_is_uniform(table)),
                                settings->counts_samples == CHOICE_NO,
                                settings->counts_samples == CHOICE_YES, settings->shortest_slice,
                                loaded.stays, tell, terminal});
    if (!settings->input.is_quiet)
        warnings_tell_of_quality(table);
    return true;
}

static bool convert_samples(const Settings *settings, Session *session, Terminal *terminal,
                            GError **error)
{
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    return samples_json_write(session, &filter, terminal) || input_lacks_samples(session, error);
}

static const Format *choose_format(Invocation *invocation, const Settings *settings, GError **error)
{
    const Format *chosen = NULL;
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (settings->paths[i] && chosen)
            return fail_null(error, ERROR_INVALID, "--%s and --%s cannot be used together",
                             chosen->option, formats[i].option);
        chosen = settings->paths[i] ? &formats[i] : chosen;
    }
    if (!chosen)
        return fail_null(error, ERROR_INVALID, "give a format, such as --to-folded FILE");
    return invocation_excludes(invocation, chosen->option, chosen->refused, error) &&
                   (settings->wall != CHOICE_YES ||
                    invocation_excludes(invocation, "wall", "event", error))
               ? chosen
               : NULL;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS, .shortest_slice = SLICES_THAT_FIT};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (g_strcmp0(*invocation->words, "convert") != 0 || invocation->words[1])
        return fail_usage(invocation, error,
                          "the only subcommand is 'convert', and it takes only options");
    const Format *format = choose_format(invocation, &settings, error);
    if (!format)
        return invocation_is_wrong(invocation);
    const char *path = settings.paths[format - formats];
    if (format == &formats[TO_PPROF] && str_equal(path, "-") && isatty(STDOUT_FILENO))
        return fail(error, ERROR_INVALID,
                    "this format is not for a terminal (give a file, or a pipe)");
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    g_auto(ResultFile) result = {0};
    return session && result_file_open(&result, invocation, path, format->kind, error) &&
           (format->write ? convert_profile(&settings, format, session, result.terminal, error)
                          : convert_samples(&settings, session, result.terminal, error)) &&
           input_is_unchanged(session, error) && result_file_finish(&result, error) &&
           input_finish(invocation, &settings.input, session);
}

const Command command_data = {
    .name = "data",
    .operands = "convert",
    .summary = "Convert a recording for other tools",
    .options = options,
    .run = run,
};
