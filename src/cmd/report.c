#include "analysis/study.h"
#include "base/error.h"
#include "base/quantity.h"
#include "cmd/annotation_options.h"
#include "cmd/input.h"
#include "cmd/report_page.h"
#include "engine/driver.h"
#include "field/time_ranges.h"
#include "output/record_text.h"
#include "output/report_json.h"
#include "output/report_text.h"

#include <unistd.h>

enum { DEFAULT_TIME_QUANTUM_NS = 100000000, WIDEST_COLUMN = 4096 };

typedef struct {
    InputSettings input;
    ReportOptions report;
    TextLayout layout;
    AnnotationOptions annotation;
    PageSettings page;
    bool is_inverted, shows_stats, wants_json;
} Settings;

static bool parse_graph(void *target, const char *text, GError **error)
{
    return !text || graph_options_parse(target, text, error);
}

static bool parse_quantum(void *target, const char *text, GError **error)
{
    return duration_parse(text, target, error);
}

static bool parse_percentage(void *is_relative, const char *text, GError **error)
{
    *(bool *)is_relative = str_equal(text, "relative");
    return *(bool *)is_relative || str_equal(text, "absolute") ||
           fail(error, "'%s' is neither relative nor absolute", text);
}

static bool parse_colour(void *uses_colour, const char *text, GError **error)
{
    if (text && !str_equal(text, "always") && !str_equal(text, "never") && !str_equal(text, "auto"))
        return fail(error, "'%s' is not always, never or auto", text);
    if (!text || !str_equal(text, "auto"))
        *(bool *)uses_colour = !text || str_equal(text, "always");
    return true;
}

static bool parse_separator(void *target, const char *text, GError **error)
{
    *(const char **)target = str_equal(text, "\\t") ? "\t" : text;
    return (*text && !strchr(text, '.')) ||
           fail(error, "the separator cannot be empty, or hold a '.', which replaces it in names");
}

static bool parse_widths(void *target, const char *text, GError **error)
{
    GArray *widths = g_array_set_size(*(GArray **)target, 0);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        guint64 width;
        if (!g_ascii_string_to_unsigned(g_strstrip(*item), 10, 0, WIDEST_COLUMN, &width, NULL))
            return fail(error, "'%s' is not a width from 0 to %d", *item, WIDEST_COLUMN);
        g_array_append_vals(widths, &(int){(int)width}, 1);
    }
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'s', "sort", "KEYS", "make a row for each combination of these (default: comm,dso,symbol)",
     AT(report.sort), option_text},
    {'F', "fields", "KEYS", "show these columns; with a leading +, as well as the usual ones",
     AT(report.fields), option_text},
    {0, "children", NULL, "count callees' time in their callers (default; or --no-children)",
     AT(report.children), option_choice},
    {'g', "call-graph", "[LIST]",
     "graph|fractal|flat|folded|none,THRESHOLD[,LIMIT],caller|callee,function|address|srcline,"
     "percent|period|count",
     AT(report.graph), parse_graph},
    {'G', "inverted", NULL, "start call graphs from the caller", AT(is_inverted), option_flag},
    {'n', "show-nr-samples", NULL, "add a column of sample counts", AT(report.show_samples),
     option_flag},
    {0, "show-total-period", NULL, "add a column of event counts", AT(report.show_period),
     option_flag},
    {0, "show-cpu-utilization", NULL, "add columns for the kernel's and the user's shares",
     AT(report.show_modes), option_flag},
    {'H', "hierarchy", NULL, "nest the rows, one level for each key", AT(report.hierarchy),
     option_flag},
    {0, "group", NULL, "show events side by side (default for a recorded group)", AT(report.group),
     option_choice},
    {0, "wall", NULL, "show running and waiting together, from record --off-cpu", AT(report.wall),
     option_flag},
    {'b', "branch-stack", NULL, "count sampled branches (default where they were recorded)",
     AT(report.branches), option_choice},
    {0, "raw-trace", NULL, "show tracepoint fields as they are stored", AT(report.raw_trace),
     option_flag},
    {0, "time-quantum", "TIME", "the step of the key 'time' (default: 100ms)",
     AT(report.time_quantum), parse_quantum},
    {0, "percent-limit", "PERCENT", "leave out rows with a smaller share", AT(report.percent_limit),
     option_percent},
    {0, "percentage", "MODE", "shares of all samples (absolute) or of the filtered ones (relative)",
     AT(report.relative), parse_percentage},
    {'d', "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {0, "symbol-filter", "TEXT", "only rows whose function's name contains this",
     AT(report.symbol_filter), option_text},
    {'U', "hide-unresolved", NULL, "only rows whose function is known",
     AT(input.filter.hide_unresolved), option_flag},
    {.offset = AT(input), .include = analysis_options},
    {0, "stdio", NULL, "print text (the default)", 0, option_without_effect},
    {0, "json", NULL, "print JSON", AT(wants_json), option_flag},
    {0, "html", "FILE", "write a web page, with a flame graph and a timeline", AT(page.path),
     option_text},
    {0, "gtk", NULL, "write that page, and open it", AT(page.opens), option_flag},
    {.offset = AT(annotation), .include = annotation_options},
    {0, "stats", NULL, "count the records of each type", AT(shows_stats), option_flag},
    {'t', "field-separator", "TEXT", "put this between columns, and do not pad them",
     AT(layout.separator), parse_separator},
    {'w', "column-widths", "LIST", "fix the widths of the columns; 0 leaves one free",
     AT(layout.widths), parse_widths},
    {0, "stdio-color", "[WHEN]", "colour the shares: always, never or auto", AT(layout.uses_colour),
     parse_colour},
    {'q', "quiet", NULL, "print only the rows, and warn only of damage", AT(input.is_quiet),
     option_flag},
    OPTIONS_END,
};

static void show_stats(Invocation *invocation, Session *session)
{
    g_autoptr(GString) text = g_string_new(NULL);
    drive_unordered(session, &(Visitor){0});
    census_text_write(&session->census, session->header, text);
    terminal_write(&invocation->terminal, text);
}

static bool show_report(Invocation *invocation, Settings *settings, Session *session,
                        GError **error)
{
    const InputSettings *input = &settings->input;
    ReportOptions *report = &settings->report;
    report->inlines = input->inlines;
    report->style = (FieldStyle){.full_source_path = input->full_source_path,
                                 .nanoseconds = input->nanoseconds};
    report->graph.order = settings->is_inverted ? ORDER_CALLER : report->graph.order;
    report->symbol_filter = *invocation->words ?: report->symbol_filter;
    settings->layout.is_quiet = input->is_quiet;

    if (settings->page.path || settings->page.opens)
        return report_page(invocation, session, input, report, &settings->annotation,
                           &settings->page, error);

    g_auto(Study) study;
    g_autoptr(GError) emptiness = NULL;
    if (!study_run(&study, session, &input->filter, report, error))
        return false;
    if (settings->wants_json)
        report_json_write(study.histogram, &invocation->terminal);
    else if (input_has_samples(session, study.histogram, &emptiness))
        report_text_write(study.histogram, &settings->layout, &invocation->terminal);
    else
        terminal_say("%s", emptiness->message);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GArray) widths = ARRAY_OF(int);
    Settings settings = {
        .input = INPUT_DEFAULTS,
        .report.time_quantum = DEFAULT_TIME_QUANTUM_NS,
        .layout = {.widths = widths, .uses_colour = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR")},
    };
    InputSettings *input = &settings.input;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    const guint most_words = !settings.page.path && !settings.page.opens;
    if (g_strv_length(invocation->words) > most_words)
        return fail(error, "unexpected argument '%s'", invocation->words[most_words]);
    if (!invocation_allows_only(invocation, "stats", RAW_VIEW_OPTIONS, error) ||
        !invocation_excludes(
            invocation, "json",
            "header header-only show-info field-separator column-widths stdio-color", error) ||
        !invocation_allows_only(invocation, "html", PAGE_OPTIONS, error) ||
        !invocation_allows_only(invocation, "gtk", PAGE_OPTIONS, error) ||
        !invocation_excludes(invocation, "wall", "group branch-stack", error) ||
        !invocation_excludes(invocation, "field-separator", "column-widths", error))
        return false;
    g_autoptr(Session) session = input_open(invocation, input, error);
    if (!session)
        return false;
    if (input_show_preamble(invocation, input, session)) {
        if (settings.shows_stats)
            show_stats(invocation, session);
        else if (!show_report(invocation, &settings, session, error))
            return false;
    }
    return input_finish(invocation, input, session);
}

const Command command_report = {
    .name = "report",
    .operands = "[SYMBOL-FILTER]",
    .summary = "Show where a recording's time went",
    .options = options,
    .run = run,
};
