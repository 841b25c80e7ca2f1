#include "cli/shared_options/annotation_options.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/stdio_or_tui.h"
#include "commands/mem/memory_record.h"
#include "commands/report/report_page.h"
#include "profile/histogram_view.h"
#include "profile/loaded_profile.h"
#include "ui/report/false_sharing_graphs.h"
#include "ui/report/false_sharing_table.h"
#include "ui/tui/browser.h"
#include "ui/warnings.h"

typedef struct {
    InputSettings input;
    SharingLayout layout;
    AnnotationOptions annotation;
    PageSettings page; /* its SharingOptions serve every output */
    GraphOptions graph;
    unsigned node_detail;
    Choice browses;
    TableFormat format;
} Settings;

static bool parse_snoop(void *target, const char *text, GError **error)
{
    KeyList *list = target;
    *list = (KeyList){0};
    return key_list_parse(list, text, snoop_kind_names, error) &&
           (list->count == 1 || fail(error, ERROR_INVALID, "give one of tot, lcl, rmt and peer"));
}

static bool parse_side_keys(void *target, const char *text, GError **error)
{
    return key_list_parse(target, text, side_key_names, error);
}

#define AT(member) offsetof(Settings, member)

static const Option report_options[] = {
    {.offset = AT(input), .include = file_options},
    {'c', "coalesce", "KEYS",
     "split each offset by pid, tid, iaddr, srcline or dso (default: tid,srcline)",
     AT(page.sharing.side_keys), parse_side_keys},
    {'d', "display", "KIND", "rank by tot, lcl or rmt HITMs, or by peer snoops",
     AT(page.sharing.snoop), parse_snoop},
    {'g', "call-graph", "[LIST]",
     "each side's callers, as in report (default for text, if stacks were recorded)", AT(graph),
     option_graph},
    {'N', "node-info", NULL, "show each NUMA node's share of a side; twice, its CPUs",
     AT(node_detail), option_repeated},
    {0, "show-all", NULL, "every line that two threads touched, contended or not",
     AT(page.sharing.shows_all), option_flag},
    {0, "double-cl", NULL, "take pairs of lines as one, as some prefetchers do",
     AT(page.sharing.pairs_lines), option_flag},
    {0, "full-symbols", NULL, "do not shorten functions' names", AT(layout.shows_whole_symbols),
     option_flag},
    {0, "full-source-path", NULL, "show source files with their folders",
     AT(layout.full_source_path), option_flag},
    {0, "time", "RANGES", "only samples in START,END (seconds), or in 10%/2 or 0%-10%",
     AT(input.filter.time), option_text},
    {.offset = AT(input), .include = estimate_options},
    {0, "stats", NULL, "print only the totals", AT(layout.only_totals), option_flag},
    {.offset = AT(browses), .include = stdio_or_tui_options},
    {.offset = AT(format), .include = format_options},
    {0, "html", "FILE", "write a web page", AT(page.path), option_text},
    {.offset = AT(input), .include = shared_file_options},
    {.offset = AT(page), .include = page_options},
    {.offset = AT(annotation), .include = annotation_options},
    {.offset = AT(input), .include = search_options},
    {.offset = AT(input), .include = stitch_options},
    OPTIONS_END,
};

static bool show(Invocation *invocation, Settings *settings, Session *session, GError **error)
{
    ReportOptions options = {.memory.is_on = true, .inlines = true, .extra_needs = SHARING_NEEDS};
    if (settings->browses == CHOICE_YES)
        options = histogram_view_options(options);
    else
        options.sort = "op";
    options.graph = settings->graph;
    if (settings->browses == CHOICE_YES || settings->format || settings->layout.only_totals)
        options.graph.type = GRAPH_NONE;
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &settings->input.filter, &options, error) ||
        (!settings->format && !input_has_samples(session, loaded.histogram, error)))
        return false;
    g_autoptr(Sharing) sharing =
        sharing_new(loaded.profile, &loaded.query, &settings->page.sharing);
    settings->layout.shows_source = settings->annotation.source != CHOICE_NO;
    settings->layout.nodes = MIN(settings->node_detail, NODES_WITH_CPUS);
    if (settings->browses == CHOICE_YES)
        return browser_run(&(BrowserOptions){.query = &loaded.query,
                                             .profile = loaded.profile,
                                             .annotation = &settings->annotation,
                                             .sharing = sharing,
                                             .sharing_layout = settings->layout,
                                             .terminal = &invocation->terminal},
                           error);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(SideGraphs) graphs = side_graphs_new(loaded.histogram, &invocation->terminal);
    settings->layout.graphs = graphs;
    sharing_write(sharing, &settings->layout,
                  &(TableOutput){.format = settings->format, .out = out});
    terminal_write(&invocation->terminal, out);
    if (settings->format != TABLE_JSON && !invocation->is_quiet)
        FOR_EACH_POINTER(HistogramTable, table, loaded.histogram->tables)
            warnings_print_quality(table);
    return true;
}

static bool check_recording(const Invocation *invocation, const Settings *settings,
                            const Session *session, GError **error)
{
    if (invocation_has_any(invocation, "call-graph") && settings->graph.type != GRAPH_NONE &&
        !query_can_show_children(session))
        return fail(
            error, ERROR_UNSUPPORTED,
            "--call-graph: this recording has no stacks (make one with 'perch c2c record -g')");
    return sharing_check_recording(session, error) &&
           (!sharing_is_estimated(session->header) || !invocation_has_any(invocation, "display") ||
            fail(error, ERROR_UNSUPPORTED,
                 "--display: this recording is an estimate, which knows no snoops, and is "
                 "ranked by time"));
}

static bool run_report(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS, .page.shows_sharing = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "stats html source call-graph", "", error) ||
        !invocation_excludes(invocation, "html",
                             "stats full-source-path call-graph node-info code-with-type", error) ||
        !stdio_or_tui_choose(invocation, &settings.browses, "csv json html stats call-graph",
                             error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    return session && check_recording(invocation, &settings, session, error) &&
           (settings.page.path ? report_page(invocation, session, &settings.input,
                                             &(ReportOptions){.inlines = true},
                                             &settings.annotation, &settings.page, error)
                               : show(invocation, &settings, session, error)) &&
           input_finish(invocation, session);
}

static const Command *const subcommands[] = {
    &(const Command){"c2c record", WORKLOAD_OPERANDS,
                     "Record memory accesses, or without such hardware estimate them",
                     c2c_record_options, true, memory_record_run},
    &(const Command){"c2c report", NULL, "Show the contended cache lines, and who is on each side",
                     report_options, .run = run_report},
    NULL,
};

/* Only for the help, as the subcommands parse whatever comes before them. */
static const Option options[] = {
    VERBOSE_OPTION("for record: show the events"),
    OPTIONS_END,
};

static const Example examples[] = {
    {"c2c record ./program", "sample its loads and stores"},
    {"c2c report", "false and true sharing"},
    {"c2c report --html lines.html", "the same, as a page"},
    {0},
};

const Command command_c2c = {
    .name = "c2c",
    .operands = "SUBCOMMAND",
    .summary = "Find cache lines that threads contend for, and false sharing",
    .options = options,
    .run = invocation_dispatch,
    .subcommands = subcommands,
    .examples = examples,
};
