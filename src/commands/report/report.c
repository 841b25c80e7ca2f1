#include "commands/report/report.h"

#include "base/error.h"
#include "base/quantity.h"
#include "cli/shared_options/annotation_options.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/stdio_or_tui.h"
#include "commands/report/report_answers.h"
#include "commands/report/report_browser.h"
#include "commands/report/report_print.h"

static bool parse_quantum(void *target, const char *text, GError **error)
{
    return duration_parse(text, target, error);
}

static bool parse_pretty(void *is_raw, const char *text, GError **error)
{
    *(bool *)is_raw = str_equal(text, "raw");
    return *(bool *)is_raw || str_equal(text, "normal") ||
           fail(error, ERROR_INVALID, "'%s' is neither normal nor raw", text);
}

static bool parse_socket(void *target, const char *text, GError **error)
{
    *(const char **)target = text;
    return g_ascii_string_to_unsigned(text, 10, 0, MOST_CPUS, NULL, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not the number of a socket", text);
}

#define TEXT_OPTIONS                                                                        \
    "csv json html gtk stats dump-raw-samples header header-only show-info dump-raw-trace " \
    "field-separator stdio-color critical-path locks tasks mmaps threads"

#define AT(member) offsetof(ReportSettings, member)

const Option report_options[] = {
    {0, "summary", NULL,
     "say in one screen why it is slow; --no-summary opens the browser on its table",
     AT(shows_summary), option_choice},
    {0, "critical-path", NULL, "show the running and waiting that set the elapsed time",
     AT(shows_critical_path), option_flag},
    {0, "locks", NULL, "show contended locks in user space, with their waiters and holders",
     AT(shows_locks), option_flag},
    {.offset = AT(report), .include = histogram_options},
    {'F', "fields", "KEYS", "show these columns; with a leading +, as well as the usual ones",
     AT(report.fields), option_text, .complete = complete_sort_keys},
    {'g', "call-graph", "[LIST]",
     "any of graph|fractal|flat|folded|none, THRESHOLD[,LIMIT], caller|callee, "
     "function|address|srcline and percent|period|count",
     AT(report.graph), option_graph},
    {'G', "inverted", NULL, "start call graphs from the caller", AT(is_inverted), option_flag},
    {0, "show-ref-call-graph", NULL, "lend the first event's call graphs to events without stacks",
     AT(report.borrows_graphs), option_flag},
    {'p', "parent", "REGEX", "add a column for the innermost function in the stack that matches",
     AT(report.parent), option_regex},
    {'x', "exclude-other", NULL, "only samples that have such a parent", AT(report.excludes_other),
     option_flag},
    {0, "show-cpu-utilization", NULL, "add columns for the kernel's and the user's shares",
     AT(report.show_modes), option_flag},
    {0, "showcpuutilization", NULL, "the same", AT(report.show_modes), option_flag},
    {0, "group", NULL, "show events side by side (default for a recorded group)", AT(report.group),
     option_choice},
    {0, "wall", NULL, "show running and waiting together, from record --off-cpu", AT(report.wall),
     option_flag},
    {0, "latency", NULL, "weigh samples by how few threads were running, from record --latency",
     AT(report.latency), option_flag},
    {0, "parallelism", "LIST",
     "only samples taken while so many threads were running, such as 1,4-8",
     AT(input.filter.parallelism), option_text},
    {0, "idle", NULL, "with --wall, count idle threads (default for -q, -t, CSV and JSON)",
     AT(shows_idle), option_choice},
    {0, "mem-mode", NULL, "show memory accesses, weighed by their latency", AT(report.memory.is_on),
     option_flag},
    {.offset = AT(input), .include = estimate_options},
    {'b', "branch-stack", NULL, "count sampled branches (default where they were recorded)",
     AT(report.branches), option_choice},
    {0, "total-cycles", NULL, "rank basic blocks by their cycles, from record -b",
     AT(report.is_of_blocks), option_flag},
    {0, "socket-filter", "N", "only samples from this socket's CPUs", AT(report.socket),
     parse_socket},
    {0, "time-quantum", "TIME", "the step of the key 'time' (default: 100ms)",
     AT(report.time_quantum), parse_quantum},
    {'d', "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {0, "symbol-filter", "TEXT", "only rows whose function's name contains this",
     AT(report.symbol_filter), option_text},
    {'U', "hide-unresolved", NULL, "only rows whose function is known",
     AT(input.filter.hide_unresolved), option_flag},
    {.offset = AT(input), .include = analysis_options},
    {.include = modules_options},
    {.offset = AT(browses), .include = stdio_or_tui_options},
    {.offset = AT(format), .include = format_options},
    {0, "html", "FILE", "write a web page, with a flame graph and a timeline", AT(page.path),
     option_text},
    {0, "gtk", NULL, "write that page, and open it", AT(page.opens), option_flag},
    {.offset = AT(input), .include = shared_file_options},
    {.offset = AT(page), .include = page_options},
    {.offset = AT(annotation), .include = annotation_options},
    {.offset = AT(code_style), .include = code_style_options},
    {0, "stats", NULL, "count the records of each type", AT(shows_stats), option_flag},
    {0, "skip-empty", NULL,
     "leave out events without samples; --no-skip-empty shows --stats' zeros",
     AT(report.skips_empty), option_choice},
    {0, "tasks", NULL, "list the threads, each under the one that started it", AT(shows_tasks),
     option_flag},
    {0, "mmaps", NULL, "the same, with each process's mappings", AT(shows_mappings), option_flag},
    {'T', "threads", NULL, "add each thread's event counts, from record --stat",
     AT(shows_thread_counts), option_flag},
    {0, "pretty", "STYLE", "those counts: a column for each event (normal), or a line (raw)",
     AT(has_raw_counts), parse_pretty},
    {0, "samples", "N", "in the browser, offer so many single samples of each row",
     AT(samples_per_row), option_count},
    {'t', "field-separator", "TEXT", "put this between columns, and do not pad them",
     AT(layout.separator), option_separator},
    {'w', "column-widths", "LIST", "fix the widths of the columns; 0 leaves one free",
     AT(layout.widths), option_widths},
    {0, "stdio-color", "[WHEN]", "colour the shares: always, never or auto", AT(colour),
     option_colour},
    QUIET_OPTION("print only the rows, and warn only of damage"),
    OPTIONS_END,
};

/* Programs get every row, and so does someone who has chosen threads. */
static bool hides_idle(const Invocation *invocation, const ReportSettings *settings)
{
    return (settings->report.wall || settings->browses == CHOICE_YES || settings->page.path ||
            settings->page.opens) &&
           !choice_or(settings->shows_idle,
                      invocation->is_quiet ||
                          invocation_has_any(invocation, "csv json field-separator comms pid tid"));
}

static bool show_report(Invocation *invocation, ReportSettings *settings, Session *session,
                        GError **error)
{
    const InputSettings *input = &settings->input;
    ReportOptions *report = &settings->report;
    apply_no_group_to_hybrid_merge(invocation, report);
    report->inlines = input->inlines;
    report->style = (FieldStyle){.full_source_path = input->full_source_path,
                                 .nanoseconds = input->nanoseconds};
    report->graph.order = settings->is_inverted ? ORDER_CALLER : report->graph.order;
    report->symbol_filter = *invocation->words ?: report->symbol_filter;
    settings->layout.is_quiet = invocation->is_quiet;
    settings->layout.uses_colour = colour_is_wanted(settings->colour);

    report->hides_idle = hides_idle(invocation, settings);
    if (settings->page.path || settings->page.opens)
        return report_page(invocation, session, input, report, &settings->annotation,
                           &settings->page, error);

    if (settings->browses == CHOICE_YES)
        return report_browse(invocation, settings, session, error);
    return report_print_rows(invocation, settings, session, error);
}

/* A recording's stacks still give CSV its column of children. */
static bool drop_graphs_from_csv(Invocation *invocation, ReportSettings *settings, GError **error)
{
    GraphOptions *graph = &settings->report.graph;
    if (settings->format != TABLE_CSV || graph->type == GRAPH_NONE)
        return true;
    graph->type = GRAPH_NONE;
    return invocation_excludes(invocation, "csv", "call-graph inverted", error);
}

/* -q asks for the rows alone, which is text. */
static bool apply_quiet(Invocation *invocation, Choice *browses, GError **error)
{
    if (!invocation->is_quiet)
        return true;
    if (*browses == CHOICE_YES)
        return fail_usage(invocation, error, "--tui and --quiet cannot be used together");
    *browses = CHOICE_NO;
    return true;
}

static bool check_options(Invocation *invocation, ReportSettings *settings, GError **error)
{
    const bool summarises = settings->shows_summary == CHOICE_YES;
    const guint most_words = !settings->dumps_accesses && !summarises &&
                             !invocation_has_any(invocation, "html gtk critical-path locks");
    if (summarises && !settings->browses)
        settings->browses = CHOICE_NO;
    return invocation_limit_operands(invocation, most_words, error) &&
           (!summarises || invocation_allows_only(invocation, "summary", SUMMARY_OPTIONS, error)) &&
           invocation_allows_only(invocation, "critical-path", ANSWER_OPTIONS " tid percent-limit",
                                  error) &&
           invocation_allows_only(invocation, "locks",
                                  ANSWER_OPTIONS ANSWER_FILTERS " percent-limit", error) &&
           invocation_allows_only(invocation, "stats", RAW_VIEW_OPTIONS " csv json skip-empty",
                                  error) &&
           invocation_allows_only(invocation, "tasks", RAW_VIEW_OPTIONS " csv json mmaps", error) &&
           invocation_allows_only(invocation, "mmaps", RAW_VIEW_OPTIONS " csv json tasks", error) &&
           invocation_excludes(invocation, "total-cycles", "branch-history wall mem-mode", error) &&
           (settings->report.branches != CHOICE_NO || !settings->report.is_of_blocks ||
            fail_usage(invocation, error,
                       "--total-cycles and --no-branch-stack cannot be used together")) &&
           (settings->report.branches != CHOICE_YES ||
            invocation_excludes(invocation, "branch-history", "branch-stack", error)) &&
           (settings->shows_thread_counts || !invocation_has_any(invocation, "pretty") ||
            fail_usage(invocation, error, "--pretty needs --threads")) &&
           invocation_allows_only(
               invocation, "dump-raw-samples",
               RAW_VIEW_OPTIONS
               " guess-previous type phys-data data-page-size field-separator hide-unresolved "
               "comms pid tid symbols dsos cpu time where csv json",
               error) &&
           format_options_check(
               invocation, "header header-only show-info field-separator column-widths stdio-color",
               "hierarchy", error) &&
           drop_graphs_from_csv(invocation, settings, error) &&
           invocation_allows_only(invocation, "html", PAGE_OPTIONS, error) &&
           invocation_allows_only(invocation, "gtk", PAGE_OPTIONS, error) &&
           invocation_excludes(invocation, "wall", "group branch-stack", error) &&
           invocation_excludes(invocation, "field-separator", "column-widths", error) &&
           stdio_or_tui_apply_graph_type(invocation, &settings->browses, &settings->report.graph,
                                         error) &&
           apply_quiet(invocation, &settings->browses, error) &&
           stdio_or_tui_choose(invocation, &settings->browses, TEXT_OPTIONS, error) &&
           (!settings->samples_per_row || settings->browses == CHOICE_YES ||
            fail_usage(invocation, error,
                       "--samples is for the browser (as text, perch script lists samples)")) &&
           (!settings->shows_idle || settings->report.wall || settings->browses == CHOICE_YES ||
            invocation_has_any(invocation, "html gtk") ||
            fail_usage(invocation, error, "--idle needs --wall"));
}

static bool prints_summary(const ReportSettings *settings)
{
    return settings->shows_summary == CHOICE_YES && settings->browses != CHOICE_YES;
}

static bool show_view(Invocation *invocation, ReportSettings *settings, Session *session,
                      GError **error)
{
    if (prints_summary(settings))
        return report_summary(invocation, settings, session, error);
    if (settings->shows_critical_path)
        return report_critical_path(invocation, settings, session, error);
    if (settings->shows_locks)
        return report_locks(invocation, settings, session, error);
    if (settings->dumps_accesses)
        return report_print_accesses(invocation, settings, session, error);
    if (settings->shows_stats)
        report_print_stats(invocation, settings, session);
    else if (settings->shows_tasks || settings->shows_mappings)
        report_print_tasks(invocation, settings, session);
    else
        return show_report(invocation, settings, session, error);
    return true;
}

bool report_run(Invocation *invocation, ReportSettings *settings, GError **error)
{
    g_autoptr(GArray) widths = ARRAY_OF(int);
    settings->layout.widths = widths;
    InputSettings *input = &settings->input;
    if (!invocation_parse(invocation, settings, error) ||
        !check_options(invocation, settings, error))
        return false;
    /* These show what is in the file. */
    if (settings->shows_stats || settings->shows_tasks || settings->shows_mappings)
        input->session.usual_itrace = NULL;
    g_autoptr(Session) session = input_open(invocation, input, error);
    if (!session)
        return false;
    if (input_show_preamble(invocation, input, session) &&
        !show_view(invocation, settings, session, error))
        return false;
    /* A summary has its own warnings. */
    invocation->is_quiet |= prints_summary(settings);
    return input_finish(invocation, session);
}

static bool run(Invocation *invocation, GError **error)
{
    ReportSettings settings = {.input = INPUT_DEFAULTS};
    settings.input.session.usual_itrace = PROFILE_ITRACE;
    return report_run(invocation, &settings, error);
}

static const Example examples[] = {
    {"report", "where the time went", .in_overview = true},
    {"report --summary", "why it is slow, in one screen"},
    {"report --critical-path", "what set the elapsed time, across threads and processes"},
    {"report --html profile.html", "the same, as a page with a flame graph", .in_overview = true},
    {"report --no-children -s srcline", "the hottest lines", .in_overview = true},
    {"report --wall", "running and waiting together", .in_overview = true},
    {0},
};

static const ConfigKey config_keys[] = {
    {"report.children", .on = "--children", .off = "--no-children"},
    /* --group would also join events that are in no group. */
    {"report.group", .off = "--no-group"},
    {"report.percent-limit", "--percent-limit="},
    {"report.skip-empty", .on = "--skip-empty", .off = "--no-skip-empty"},
    {"report.sort_order", "--sort="},
    {"report.summary", .off = "--no-summary"},
    {"hist.percentage", "--percentage="},
    {"call-graph.print-type", "--call-graph="},
    {"call-graph.order", "--call-graph="},
    {"call-graph.sort-key", "--call-graph="},
    {"call-graph.print-limit", "--call-graph=0.5,"},
    {"call-graph.threshold", "--call-graph="},
    {.include = annotation_config_keys},
    {"tui.report", .off = "--stdio"},
    {0},
};

const Command command_report = {
    .name = "report",
    .operands = "[SYMBOL-FILTER]",
    .summary = "Show where a recording's time went",
    .options = report_options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
};
