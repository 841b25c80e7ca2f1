#include "commands/diff/diff_options.h"

#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"

enum { LARGEST_FACTOR = 1000000000 };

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

#define AT(member) offsetof(DiffSettings, member)

const Option diff_options[] = {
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
    QUIET_OPTION("print only the rows, and warn only of damage"),
    OPTIONS_END,
};

/* Options of perf's layout choose it, as scripts give them without -c. */
static bool choose_computation(Invocation *invocation, DiffSettings *settings, GError **error)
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

static bool check_options(Invocation *invocation, const DiffSettings *settings, guint count,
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

bool diff_options_complete(Invocation *invocation, DiffSettings *settings, guint count,
                           GError **error)
{
    return (check_options(invocation, settings, count, error) &&
            choose_computation(invocation, settings, error)) ||
           invocation_mark_usage_error(invocation);
}
