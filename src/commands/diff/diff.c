#include "base/text.h"
#include "cli/result_file.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "commands/diff/branches/block_spread.h"
#include "commands/diff/branches/hot_streams.h"
#include "commands/diff/diff_options.h"
#include "commands/diff/diff_page.h"
#include "commands/diff/diff_table.h"
#include "commands/diff/idle_alignment.h"
#include "commands/diff/inline_alignment.h"
#include "commands/diff/name_alignment.h"
#include "commands/diff/regressions/growth_check.h"
#include "commands/diff/time_changes.h"
#include "commands/diff/time_text.h"
#include "profile/loaded_profile.h"
#include "ui/page/page.h"

enum { STATUS_REGRESSED = 3 };

typedef struct {
    InputSettings input;
    char *ranges; /* its part of --time */
    Session *session;
    LoadedProfile loaded;
} Recording;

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

static bool open_recording(Invocation *invocation, const DiffSettings *settings, const char *path,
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
static bool shows_wall(const DiffSettings *settings, const GPtrArray *recordings)
{
    bool is_default = settings->compare.computation.kind == BY_TIME && !settings->compare.event &&
                      settings->limit.percent < 0;
    FOR_EACH_POINTER(Recording, recording, recordings)
        is_default &= query_can_show_wall(recording->session->header);
    return choice_or(settings->wall, is_default);
}

static void complete_report_options(DiffSettings *settings, const GPtrArray *recordings)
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

static void align_recordings(const DiffSettings *settings, GPtrArray *recordings,
                             GPtrArray *histograms)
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

static bool show(Invocation *invocation, DiffSettings *settings, Comparison *comparison,
                 GError **error)
{
    if (!settings->page_path) {
        settings->layout.is_quiet = invocation->is_quiet;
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

static bool dump_recordings(Invocation *invocation, const GPtrArray *recordings)
{
    FOR_EACH_POINTER(Recording, recording, recordings) {
        g_autoptr(GString) title = g_string_new("# ");
        text_untrusted(title, recording->input.session.path);
        terminal_write(&invocation->terminal, g_string_append_c(title, '\n'));
        input_show_preamble(invocation, &recording->input, recording->session);
    }
    FOR_EACH_POINTER(Recording, recording, recordings)
        input_finish(invocation, recording->session);
    return true;
}

static bool compare_recordings(Invocation *invocation, DiffSettings *settings,
                               GPtrArray *recordings, GError **error)
{
    g_autoptr(GPtrArray) histograms = g_ptr_array_new();
    complete_report_options(settings, recordings);
    if (settings->shows_idle == CHOICE_NO && !settings->report.wall)
        return fail(error, ERROR_INVALID, "--no-idle is only for wall-clock time (add --wall)");
    FOR_EACH_POINTER(Recording, recording, recordings)
        if (!read_recording(recording, &settings->report, error))
            return false;
    align_recordings(settings, recordings, histograms);
    g_autoptr(Comparison) comparison = comparison_new((const Histogram *const *)histograms->pdata,
                                                      histograms->len, &settings->compare, error);
    if (!comparison)
        return false;
    if (settings->compare.computation.kind == BY_TIME)
        time_changes_find(comparison);
    if (!show(invocation, settings, comparison, error))
        return false;
    FOR_EACH_POINTER(Event, event, comparison->left_out)
        terminal_say("warning: %s is left out, since no other recording has a table to match it",
                     event->name);
    FOR_EACH_POINTER(Recording, recording, recordings)
        input_finish(invocation, recording->session);
    if (settings->limit.percent >= 0 && !growth_check(comparison, settings->limit))
        invocation->status = invocation->status ?: STATUS_REGRESSED;
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    DiffSettings settings = {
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
    if (!diff_options_complete(invocation, &settings, MAX(given, 2), error))
        return false;

    g_autoptr(GPtrArray) recordings = POINTERS_FREED_BY(recording_free);
    for (; *paths; paths++)
        if (!open_recording(invocation, &settings, *paths, recordings, error))
            return false;
    if (settings.input.dumps)
        return dump_recordings(invocation, recordings);
    return compare_recordings(invocation, &settings, recordings, error);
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
    .options = diff_options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
};
