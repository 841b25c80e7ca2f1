#include "base/text.h"
#include "cli/result_file.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "commands/diff/branches/block_spread.h"
#include "commands/diff/branches/hot_streams.h"
#include "commands/diff/diff_page.h"
#include "commands/diff/diff_table.h"
#include "commands/diff/growth_check.h"
#include "commands/diff/idle_alignment.h"
#include "commands/diff/inline_alignment.h"
#include "commands/diff/name_alignment.h"
#include "commands/diff/time_changes.h"
#include "commands/diff/time_text.h"
#include "profile/loaded_profile.h"
#include "ui/page/page.h"

enum { STATUS_REGRESSED = 3, LARGEST_FACTOR = 1000000000 };

typedef struct {
    InputSettings input;
    ReportOptions report;
    CompareOptions compare;
    DiffLayout layout;
    Choice wall, shows_idle;
    const char *page_path;
    GrowthLimit limit; /* its percentage is negative without --fail-above */
} Settings;

typedef struct {
    InputSettings input;
    char *ranges; /* its part of --time */
    Session *session;
    LoadedProfile loaded;
} Recording;

static bool parse_factors(i64 factors[2], const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    bool is_valid = g_strv_length(items) == 2;
    for (int i = 0; is_valid && i < 2; i++)
        is_valid = g_ascii_string_to_signed(g_strstrip(items[i]), 10, 1, LARGEST_FACTOR,
                                            &factors[i], NULL);
    return is_valid ||
           fail(error, ERROR_INVALID, "wdiff needs two whole weights above zero, as in wdiff:1,2");
}

static bool parse_computation(void *target, const char *text, GError **error)
{
    static const char *const names[] = {[BY_DELTA_SIZE] = "delta-abs",
                                        [BY_DELTA] = "delta",
                                        [BY_RATIO] = "ratio",
                                        [BY_TIME] = "time",
                                        [BY_CYCLES] = "cycles"};
    Computation *computation = target;
    for (unsigned kind = 0; kind < G_N_ELEMENTS(names); kind++) {
        *computation = (Computation){.kind = kind, .factors = {1, 1}};
        if (g_strcmp0(text, names[kind]) == 0)
            return true;
    }
    computation->kind = BY_WEIGHTED_DIFFERENCE;
    if (g_str_has_prefix(text, "wdiff"))
        return parse_factors(computation->factors, text[5] == ':' ? text + 6 : "", error);
    return fail(error, ERROR_INVALID,
                "'%s' is not supported (use time, delta-abs, delta, ratio, cycles or wdiff:W1,W2)",
                text);
}

/* Unlike option_percent, this allows more than 100. */
static bool parse_growth(void *target, const char *text, GError **error)
{
    char *end;
    const double percent = *(double *)target = g_ascii_strtod(text, &end);
    return (end != text && (!*end || str_equal(end, "%")) && percent >= 0) ||
           fail(error, ERROR_INVALID, "'%s' is not a percentage of 0 or more", text);
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'c', "compute", "HOW",
     "time (the default), or perf's delta-abs, delta, ratio, cycles or wdiff:W1,W2",
     AT(compare.computation), parse_computation},
    {0, "cycles-hist", NULL, "with -c cycles, show how much each block's cycles vary",
     AT(layout.shows_spread), option_flag},
    {0, "stream", NULL, "compare the hottest sequences of branches, from record -b",
     AT(report.has_branch_history), option_flag},
    {0, "wall", NULL, "running and waiting together (default, if all have waits; or --no-wall)",
     AT(wall), option_choice},
    {0, "idle", NULL, "count idle threads in wall-clock time (default with -C, --pid and --tid)",
     AT(shows_idle), option_choice},
    {0, "all", NULL, "show every row, and not only those that explain the most",
     AT(layout.shows_all), option_flag},
    {'o', "order", "N", "sort by this recording's column; the baseline is 0 (default: 1)",
     AT(compare.order), option_number},
    {'e', "event", "NAME", "compare only this event", AT(compare.event), option_text},
    {.offset = AT(report), .include = hybrid_options},
    {'b', "baseline-only", NULL, "only rows that the baseline has", AT(compare.baseline_only),
     option_flag},
    {'p', "period", NULL, "add columns of event counts", AT(layout.shows_periods), option_flag},
    {'F', "formula", NULL, "show how each value is worked out", AT(layout.shows_formula),
     option_flag},
    {'s', "sort", "KEYS", "make a row for each combination of these (default: dso,symbol)",
     AT(report.sort), option_text, .complete = complete_sort_keys},
    {0, "percentage", "MODE", "shares of all samples (absolute) or of the filtered ones (relative)",
     AT(report.relative), option_percentage},
    {'t', "field-separator", "TEXT", "put this between columns, and do not pad them",
     AT(layout.separator), option_separator},
    {.offset = AT(layout.format), .include = format_options},
    {0, "fail-above", "PERCENT",
     "exit with 3 if the whole, or a function with its callees, grew by over this percentage",
     AT(limit.percent), parse_growth},
    {0, "baselines", "N",
     "for --fail-above: the first N are reruns of the baseline, and the rest of the change",
     AT(limit.baselines), option_number},
    {0, "html", "FILE", "write a web page, with a differential flame graph", AT(page_path),
     option_text},
    {'d', "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {'C', "comms", "LIST", "only samples of threads with these names", AT(input.filter.comms),
     option_text},
    {'S', "symbols", "LIST", "only samples in these functions", AT(input.filter.symbols),
     option_text},
    {0, "pid", "LIST", "only samples of these processes", AT(input.filter.pids), option_text},
    {0, "tid", "LIST", "only samples of these threads", AT(input.filter.tids), option_text},
    {0, "cpu", "LIST", "only samples from these CPUs", AT(input.filter.cpus), option_text},
    {0, "time", "RANGES", "as in report; ':' separates those of each recording",
     AT(input.filter.time), option_text},
    {.offset = AT(input), .include = naming_options},
    {.offset = AT(input), .include = search_options},
    {.include = modules_options},
    {.offset = AT(input), .include = itrace_options},
    {.offset = AT(input), .include = force_options},
    {.offset = AT(input), .include = shared_file_options},
    {'D', "dump-raw-trace", NULL, "show every record of each recording, and compare nothing",
     AT(input.dumps), option_flag},
    NO_EFFECT("stdio", NULL, "diff has no browser"),
    {'q', "quiet", NULL, "print only the rows, and warn only of damage", AT(input.is_quiet),
     option_flag},
    OPTIONS_END,
};

static void recording_free(Recording *recording)
{
    loaded_profile_clear(&recording->loaded);
    g_clear_pointer(&recording->session, session_free);
    g_free(recording->ranges);
    g_free(recording);
}

/* One recording's part of --time. A lone share of the time, such as 10%/1, applies to them all. */
static char *ranges_for(const char *all, guint recording)
{
    g_auto(GStrv) parts = g_strsplit(all ?: "", ":", -1);
    const guint count = g_strv_length(parts);
    const char *own = count == 1 && strchr(*parts, '%') ? *parts
                      : recording < count               ? parts[recording]
                                                        : "";
    return *own ? g_strdup(own) : NULL;
}

static bool open_recording(Invocation *invocation, const Settings *settings, const char *path,
                           GPtrArray *recordings, GError **error)
{
    Recording *recording = g_new0(Recording, 1);
    recording->ranges = ranges_for(settings->input.filter.time, recordings->len);
    recording->input = settings->input;
    recording->input.session.path = path;
    recording->input.filter.time = recording->ranges;
    g_ptr_array_add(recordings, recording);
    return (recording->session = input_open(invocation, &recording->input, error));
}

static bool read_recording(Recording *recording, const ReportOptions *report, GError **error)
{
    LoadedProfile *loaded = &recording->loaded;
    if (!loaded_profile_read(loaded, recording->session, &recording->input.filter, report, error)) {
        g_prefix_error(error, "%s: ", recording->input.session.path);
        return false;
    }
    if (row_sum_is_latency(loaded->query.self_sum))
        return fail(error, ERROR_UNSUPPORTED,
                    "--sort: diff does not compare latencies (sort by parallelism)");
    FOR_EACH(Field, key, loaded->query.keys)
        if (key->measure)
            return fail(error, ERROR_UNSUPPORTED,
                        "--sort: '%s' is an average, and not a key that rows can be matched by",
                        key->name);
    return input_has_samples(recording->session, loaded->histogram, error);
}

/* perf's computations, and --fail-above, take each event apart. */
static bool shows_wall(const Settings *settings, const GPtrArray *recordings)
{
    bool is_default = settings->compare.computation.kind == BY_TIME && !settings->compare.event &&
                      settings->limit.percent < 0;
    FOR_EACH_POINTER(Recording, recording, recordings)
        is_default &= query_can_show_wall(recording->session->header);
    return choice_or(settings->wall, is_default);
}

static void complete_report_options(Settings *settings, const GPtrArray *recordings)
{
    ReportOptions *report = &settings->report;
    const bool checks_growth = settings->limit.percent >= 0;
    const bool is_by_time = settings->compare.computation.kind == BY_TIME;
    const FilterOptions *filter = &settings->input.filter;
    report->wall = shows_wall(settings, recordings);
    if (settings->compare.computation.kind == BY_CYCLES) {
        report->branches = CHOICE_YES;
        report->sort = "block_range,dso,symbol";
    }
    report->hides_idle = report->wall && !choice_or(settings->shows_idle,
                                                    filter->comms || filter->pids || filter->tids);
    report->sort = report->sort
                       ?: report->wall && !settings->page_path ? "state,dso,symbol"
                                                               : "dso,symbol";
    report->event = settings->compare.event;
    report->inlines = settings->input.inlines;
    report->relative |= settings->page_path != NULL;
    report->extra_needs = (ExtraNeeds){
        .needs = report->wall ? NEEDS_PID | NEEDS_TID | NEEDS_SLEEP | NEEDS_LIFE : 0,
        .detail = DETAIL_SYMBOLS | (report->has_branch_history ? DETAIL_LINES : 0) |
                  ((checks_growth || is_by_time) && report->inlines ? DETAIL_INLINES : 0),
        .stacks = checks_growth || is_by_time};
}

static void align_recordings(const Settings *settings, GPtrArray *recordings, GPtrArray *histograms)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    FOR_EACH_POINTER(Recording, recording, recordings)
        g_ptr_array_add(profiles, recording->loaded.profile);
    Profile *const *all = (Profile *const *)profiles->pdata;
    align_names(all, profiles->len);
    bool has_changed = align_idle_threads(all, profiles->len);
    if (settings->compare.computation.kind == BY_TIME)
        has_changed |= align_inlined(all, profiles->len);
    FOR_EACH_POINTER(Recording, recording, recordings) {
        LoadedProfile *loaded = &recording->loaded;
        /* Aligning renames functions and binaries, so a filter on those must run again. */
        if (has_changed || loaded->filter.symbols || loaded->filter.dsos) {
            histogram_free(loaded->histogram);
            loaded->histogram = histogram_new(loaded->profile, &loaded->query);
        }
        g_ptr_array_add(histograms, loaded->histogram);
    }
}

static bool show(Invocation *invocation, Settings *settings, Comparison *comparison, GError **error)
{
    if (!settings->page_path) {
        settings->layout.is_quiet = settings->input.is_quiet;
        settings->layout.uses_colour = colour_is_wanted(CHOICE_UNSET);
        if (settings->layout.shows_spread)
            block_spreads_find(comparison);
        if (settings->report.has_branch_history)
            hot_streams_write(comparison, &settings->layout, &invocation->terminal);
        else if (settings->compare.computation.kind == BY_TIME && !settings->layout.format)
            time_text_write(comparison, &settings->layout, &invocation->terminal);
        else
            diff_table_write(comparison, &settings->layout, &invocation->terminal);
        return true;
    }
    g_auto(ResultFile) result = {0};
    if (!result_file_open(&result, invocation, settings->page_path, &kind_page, error))
        return false;
    diff_page_write(comparison, result.terminal);
    return result_file_finish(&result, error);
}

/* Options of perf's layout choose it, as scripts give them without -c. */
static bool choose_computation(Invocation *invocation, Settings *settings, GError **error)
{
    Computation *computation = &settings->compare.computation;
    if (settings->report.has_branch_history)
        computation->kind = BY_DELTA_SIZE;
    if (computation->kind == BY_CYCLES && invocation_has_any(invocation, "sort fail-above"))
        return fail(error, ERROR_INVALID, "-c cycles cannot be used with --sort or --fail-above");
    if (settings->layout.shows_spread && computation->kind != BY_CYCLES)
        return fail(error, ERROR_INVALID, "--cycles-hist needs -c cycles");
    if (settings->page_path) {
        computation->kind = BY_TIME;
        /* A frame has all the states, so the machine's load would hide or fake its change. */
        settings->compare.omits_runnable = true;
    }
    if (computation->kind != BY_TIME ||
        !invocation_has_any(invocation, "field-separator period formula"))
        return true;
    computation->kind = BY_DELTA_SIZE;
    return !invocation_has_any(invocation, "compute") ||
           fail(error, ERROR_INVALID,
                "-c time cannot be used with -t, -p or -F (--csv has its figures)");
}

static bool check_options(Invocation *invocation, const Settings *settings, guint count,
                          GError **error)
{
    if (settings->compare.order >= count)
        return fail(error, ERROR_INVALID, "--order: the recordings are numbered from 0 to %u",
                    count - 1);
    if (settings->limit.baselines &&
        (settings->limit.percent < 0 || settings->limit.baselines >= count))
        return fail(error, ERROR_INVALID,
                    "--baselines needs --fail-above, and a further recording to judge");
    g_auto(GStrv) ranges = g_strsplit(settings->input.filter.time ?: "", ":", -1);
    if (g_strv_length(ranges) > count)
        return fail(error, ERROR_INVALID, "--time has ranges for more than %u recordings", count);
    if (settings->page_path && count > 2)
        return fail(error, ERROR_INVALID, "--html compares only two recordings");
    if (settings->report.has_branch_history && count > 2)
        return fail(error, ERROR_INVALID, "--stream compares only two recordings");
    if (settings->wall == CHOICE_YES &&
        !invocation_excludes(invocation, "wall", "event fail-above stream", error))
        return false;
    return format_options_check(invocation, "html field-separator", "", error) &&
           invocation_excludes(invocation, "stream",
                               "compute order baseline-only period formula sort field-separator "
                               "html fail-above",
                               error) &&
           invocation_excludes(
               invocation, "html",
               "compute all order baseline-only period formula sort percentage field-separator",
               error);
}

static bool dump_recordings(Invocation *invocation, const GPtrArray *recordings)
{
    FOR_EACH_POINTER(Recording, recording, recordings) {
        g_autoptr(GString) title = g_string_new("# ");
        text_untrusted(title, recording->input.session.path);
        terminal_write(&invocation->terminal, g_string_append_c(title, '\n'));
        input_show_preamble(invocation, &recording->input, recording->session);
    }
    FOR_EACH_POINTER(Recording, recording, recordings)
        input_finish(invocation, &recording->input, recording->session);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {
        .input = INPUT_DEFAULTS,
        .report = {.children = CHOICE_NO,
                   .group = CHOICE_NO,
                   .branches = CHOICE_NO,
                   .graph.type = GRAPH_NONE},
        .compare = {.computation = {.kind = BY_TIME, .factors = {1, 1}}, .order = 1},
        .limit.percent = -1};
    settings.input.session.usual_itrace = PROFILE_ITRACE;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    const guint given = g_strv_length(invocation->words);
    const char *defaults[] = {"perf.data.old", given ? *invocation->words : "perf.data", NULL};
    const char *const *paths = given > 1 ? (const char *const *)invocation->words : defaults;
    if (!check_options(invocation, &settings, MAX(given, 2), error) ||
        !choose_computation(invocation, &settings, error))
        return invocation_mark_usage_error(invocation);

    g_autoptr(GPtrArray) recordings = POINTERS_FREED_BY(recording_free);
    g_autoptr(GPtrArray) histograms = g_ptr_array_new();
    for (; *paths; paths++)
        if (!open_recording(invocation, &settings, *paths, recordings, error))
            return false;
    if (settings.input.dumps)
        return dump_recordings(invocation, recordings);
    complete_report_options(&settings, recordings);
    if (settings.shows_idle == CHOICE_NO && !settings.report.wall)
        return fail(error, ERROR_INVALID, "--no-idle is only for wall-clock time (add --wall)");
    FOR_EACH_POINTER(Recording, recording, recordings)
        if (!read_recording(recording, &settings.report, error))
            return false;
    align_recordings(&settings, recordings, histograms);
    g_autoptr(Comparison) comparison = comparison_new((const Histogram *const *)histograms->pdata,
                                                      histograms->len, &settings.compare, error);
    if (!comparison)
        return false;
    if (settings.compare.computation.kind == BY_TIME)
        time_changes_find(comparison);
    if (!show(invocation, &settings, comparison, error))
        return false;
    FOR_EACH_POINTER(Event, event, comparison->left_out)
        terminal_say("warning: %s is left out, since no other recording has a table to match it",
                     event->name);
    FOR_EACH_POINTER(Recording, recording, recordings)
        input_finish(invocation, &settings.input, recording->session);
    if (settings.limit.percent >= 0 && !growth_check(comparison, settings.limit))
        invocation->status = invocation->status ?: STATUS_REGRESSED;
    return true;
}

static const Example examples[] = {
    {"diff", "perf.data.old against perf.data"},
    {"diff -c delta-abs old new", "perf's table of shares"},
    {"diff --html change.html old new", "a differential flame graph"},
    {"diff --fail-above 20 old new", "for CI"},
    {0},
};

static const ConfigKey config_keys[] = {
    {"hist.percentage", "--percentage="},
    {"diff.order", "--order="},
    {"diff.compute", "--compute="},
    {0},
};

const Command command_diff = {
    .name = "diff",
    .operands = "[[BASELINE] RECORDING...]",
    .summary = "Compare recordings, and say which changes are more than noise",
    .options = options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
};
