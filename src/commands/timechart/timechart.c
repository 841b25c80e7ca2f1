#include "base/quantity.h"
#include "cli/result_file.h"
#include "cli/shared_options/input.h"
#include "commands/report/report_words.h"
#include "commands/timechart/timechart_record.h"
#include "profile/loaded_profile.h"
#include "profile/sched/lanes.h"
#include "ui/caller_names.h"
#include "ui/page/page.h"
#include "ui/timechart/timechart_svg.h"

enum { NARROWEST_CHART = 100, WIDEST_CHART = 1000000, FRAMES_IN_A_TITLE = 8 };

typedef struct {
    InputSettings input;
    ChartParts parts;
    TimechartOptions chart;
    const char *output, *page;
    u64 width;
} Settings;

static bool parse_width(void *width, const char *text, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, NARROWEST_CHART, WIDEST_CHART, width, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a number of pixels from %d to %d", text,
                NARROWEST_CHART, WIDEST_CHART);
}

static bool parse_duration(void *ns, const char *text, GError **error)
{
    *(u64 *)ns = 0;
    return str_equal(text, "0") || duration_parse(text, ns, error);
}

static bool parse_highlight(void *target, const char *text, G_GNUC_UNUSED GError **error)
{
    TimechartOptions *options = target;
    u64 length = 0;
    const bool is_duration = parse_duration(&length, text, NULL);
    options->highlighted_length = is_duration ? MAX(length, 1) : 0;
    options->highlighted_name = is_duration ? NULL : text;
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "the SVG (default: output.svg)", AT(output), option_text},
    {0, "html", "FILE", "write a web page instead, in which one can zoom", AT(page), option_text},
    {.include = clobber_options},
    {'w', "width", "PIXELS", "of the SVG's time axis (default: 1000)", AT(width), parse_width},
    {.offset = AT(parts), .include = chart_part_options},
    {'p', "process", "LIST", "lanes only for the threads of these names or ids; may be repeated",
     AT(chart.processes), option_list},
    {'n', "proc-num", "N", "lanes for at least the N most active threads (default: 15)",
     AT(chart.least_threads), option_number},
    {'t', "topology", NULL, "order the CPUs by socket and core", AT(chart.follows_topology),
     option_flag},
    {0, "highlight", "NAME|TIME",
     "mark the tasks of this name, or the time slices longer than this", AT(chart),
     parse_highlight},
    {.offset = AT(input), .include = event_time_options},
    {0, "io-skip-eagain", NULL, "leave out the calls that failed with EAGAIN",
     AT(chart.skips_eagain), option_flag},
    {0, "io-min-time", "TIME", "draw a shorter call as this long (default: 1ms)",
     AT(chart.shortest_io), parse_duration},
    {0, "io-merge-dist", "TIME", "merge like calls that are at most this far apart (default: 1us)",
     AT(chart.io_merge_distance), parse_duration},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static bool check_chart(const Settings *settings, const Timechart *chart, GError **error)
{
    const char *path = reader_path(chart->history->state.session->reader);
    const GArray *lanes = chart->lanes;
    if (!chart->history->first && settings->input.filter.time)
        return fail(error, ERROR_NOT_FOUND, "%s has nothing to draw in that --time", path);
    if (settings->chart.processes->len &&
        !(lanes->len && g_array_index(lanes, ChartLane, lanes->len - 1).comm))
        return fail(error, ERROR_NOT_FOUND, "no thread that -p names is active in %s", path);
    return (lanes->len && chart->history->first) ||
           fail(error, ERROR_NOT_FOUND,
                "%s has no such events of the scheduler, of power or of I/O (make one with 'perch "
                "timechart record')",
                path);
}

static const char *name_stack(void *callers, Worker *worker)
{
    return caller_names_text(callers, worker);
}

static bool write_svg(const Settings *settings, SystemHistory *history, Terminal *terminal,
                      GError **error)
{
    Session *session = history->state.session;
    g_autoptr(CallerNames) callers = caller_names_new(session->catalog, FRAMES_IN_A_TITLE);
    history->cpus.schedule.name_stack = name_stack;
    history->cpus.schedule.naming = callers;
    drive_ordered(session, &history->visitor);
    system_history_finish(history);
    g_auto(Timechart) chart = timechart_of(history, &settings->chart);
    if (!check_chart(settings, &chart, error))
        return false;
    timechart_svg_write(&chart, settings->width, terminal);
    return true;
}

/* It is report's page, whose other tabs show the same events by stack. */
static bool write_page(const Invocation *invocation, const Settings *settings,
                       SystemHistory *history, Terminal *terminal, GError **error)
{
    Session *session = history->state.session;
    const ReportOptions report = loaded_profile_options_for_stacks(
        (ReportOptions){.inlines = true, .extra_needs = TIMELINE_NEEDS});
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read_visiting(&loaded, session, &settings->input.filter, &report,
                                      &history->visitor, error))
        return false;
    system_history_finish(history);
    g_auto(Timechart) chart = timechart_of(history, &settings->chart);
    if (!check_chart(settings, &chart, error) ||
        !input_has_samples(session, loaded.histogram, error))
        return false;
    g_autoptr(SampleWalk) walk = sample_walk_new((TreeShape){0});
    FOR_EACH_POINTER(HistogramTable, table, loaded.histogram->tables)
        sample_walk_add(walk, loaded.histogram, table, PAGE_WALK | WALK_TIMELINES);
    g_clear_pointer(&loaded.profile->hits, g_array_unref);
    g_autoptr(GArray) no_listings = ARRAY_OF(HotListing);
    g_auto(GStrv) words = report_words(invocation, session, &report);
    page_write(&(PageContent){.walk = walk,
                              .listings = no_listings,
                              .query = &loaded.query,
                              .report_words = words,
                              .cpus = &history->cpus,
                              .chart = &chart},
               terminal);
    return true;
}

static bool draw(Invocation *invocation, Settings *settings, GError **error)
{
    const char *path = settings->page ?: settings->output ?: "output.svg";
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    g_auto(Filter) filter = {0};
    g_auto(ResultFile) result = {0};
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error) ||
        !result_file_open(&result, invocation, path, settings->page ? &kind_page : &kind_timechart,
                          error))
        return false;
    g_auto(SystemHistory) history;
    system_history_init(&history, session, &filter);
    if (!(settings->page ? write_page(invocation, settings, &history, result.terminal, error)
                         : write_svg(settings, &history, result.terminal, error)) ||
        !input_is_unchanged(session, error) || !result_file_finish(&result, error))
        return false;
    g_autoptr(GString) span = g_string_new(NULL);
    text_duration_in_words(span, history.last - history.first);
    if (!str_equal(path, "-"))
        invocation_notifier(invocation)("wrote a chart of %s to %s", span->str, path);
    return input_finish(invocation, session);
}

static bool parse_and_run(Invocation *invocation, Settings *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error))
        return false;
    if (*invocation->words) {
        const Command *record =
            command_find(invocation->command->subcommands, *invocation->words, error);
        if (!record)
            return invocation_mark_usage_error(invocation);
        invocation->command = record;
        invocation->settings = &settings->parts;
        return record->run(invocation, error);
    }
    settings->chart.omits_power = settings->parts.only_tasks;
    if (settings->parts.only_power)
        settings->chart.least_threads = 0;
    return invocation_excludes(invocation, "power-only", "tasks-only process proc-num", error) &&
           invocation_excludes(invocation, "html", "output width", error) &&
           draw(invocation, settings, error);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    Settings settings = {.input = INPUT_DEFAULTS,
                         .chart = {.processes = processes,
                                   .least_threads = 15,
                                   .shortest_io = NS_PER_MS,
                                   .io_merge_distance = 1000},
                         .width = 1000};
    const bool is_done = parse_and_run(invocation, &settings, error);
    invocation->settings = NULL;
    return is_done;
}

static const Command *const subcommands[] = {
    &(const Command){"timechart record", WORKLOAD_OPERANDS,
                     "Record the events for a chart; it also takes record's options",
                     timechart_record_options, .runs_a_command = true, .run = timechart_record},
    NULL,
};

static const Example examples[] = {
    {"timechart record ./program", "the whole system, while that runs"},
    {"timechart", "draw it, in output.svg"},
    {"timechart --html chart.html", "the same, as a page in which one can zoom"},
    {"timechart -p make --highlight 10ms", "one program's threads, with long time slices marked"},
    {"timechart record -I ./program", "reading, writing and polling instead"},
    {0},
};

const Command command_timechart = {
    .name = "timechart",
    .operands = "[record ...]",
    .summary = "Draw what each CPU and each thread did over time",
    .options = options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};
